-- Replies with the priority of the `rank`-th best queued entry on hosts that are ready, busy, or due within
-- `horizon` seconds. It merges their queues through a heap, and so visits `rank` entries and no more.

-- Having passed over this many hosts that are due later, it takes the other waiting and busy ones to be so too.
local MOST_PASSED = 500

-- A source is a function that gives its next priority, and with a host's first entry that host's id.
local heap = {}

local function push(source)
  local priority, id = source()
  if not priority then return end
  local i = #heap + 1
  while i > 1 and heap[math.floor(i / 2)].priority < priority do
    heap[i] = heap[math.floor(i / 2)]
    i = math.floor(i / 2)
  end
  heap[i] = {priority = priority, id = id, source = source}
end

local function pop()
  local top, last, i = heap[1], table.remove(heap), 1
  if top == last then return top end
  while heap[2 * i] do
    local child = 2 * i
    if heap[child + 1] and heap[child + 1].priority > heap[child].priority then child = child + 1 end
    if heap[child].priority <= last.priority then break end
    heap[i], i = heap[child], child
  end
  heap[i] = last
  return top
end

local function first_entries(index, counts)
  local items, passed = index:from(''), 0
  return function()
    for item in items do
      if counts(item:sub(17)) then return number_at(item, 1), item:sub(17) end
      passed = passed + 1
      if passed >= MOST_PASSED then return nil end
    end
  end
end

local function later_entries(id)
  local items = order:from(id)
  items()
  return function()
    local item = items()
    if item and item:sub(1, 4) == id then return priority_of(host_with_id(id), item) end
  end
end

return report(function(rank, horizon)
  push(first_entries(ready, function() return true end))
  push(first_entries(held, function(id)
    local due = call('ZSCORE', key.waiting, id)
    return not due or tonumber(due) <= now + horizon
  end))
  for _ = 2, rank do
    local top = pop()
    if not top then return false end
    push(top.source)
    if top.id then push(later_entries(top.id)) end
  end
  return heap[1] and exact(heap[1].priority) or false
end)
