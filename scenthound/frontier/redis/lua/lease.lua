-- Lend up to `limit` entries whose priority is at least `floor`, the best first.
-- Replies with the leases, the wait, the progress, and whether a further step could lend more.
--
-- Which entry is the best is known only once old charges are forgotten, expired leases are requeued, and due
-- entries and hosts are woken. While there is more of that than a step may do, it lends nothing.

local function catch_up()
  local work = STEP - forget_charges(STEP)
  for _, url_key in ipairs(call('ZRANGEBYSCORE', key.expiries, '-inf', now, 'LIMIT', '0', work)) do
    take_back(url_key, true)
    work = work - 1
  end
  work = work - wake_due(now, work)
  for _, id in ipairs(call('ZRANGEBYSCORE', key.waiting, '-inf', now, 'LIMIT', '0', work)) do
    touch(host_with_id(id))
    work = work - 1
  end
  place_hosts()
  return work
end

local function failing_for(since)
  return exact(since and now - math.max(since, crawl.forgiven_at or 0) or 0)
end

local function lend(url_key, worker, token, ttl, ahead)
  local entry = dequeue(queued_entry(url_key))
  local host = entry.host
  if not is(entry, IS_FREE + IS_CHARGED) then
    set(entry, IS_CHARGED, true)
    crawl.spent, host.pages = crawl.spent + 1, host.pages + 1
  end
  start_lease(entry, worker, token, ttl)
  if slots(host) > 1 then postpone(host, 0, 0) end
  place(host)
  return {
    to_wire(entry), token, exact(host.boost), entry.tries, entry.crashes, host.failures, host.pages,
    entry.cause or '', failing_for(entry.failing_since), failing_for(host.failures > 0 and (host.failing_since or 0)),
    ahead,
  }
end

-- The hosts that may lend ahead to a worker, and how many leases it has, counted up to `most`.
local function own_hosts(worker, most, quick)
  local first, last = leases_of(worker)
  local held, counts, own = call('ZRANGEBYLEX', key.holders, first, last, 'LIMIT', '0', most), {}, {}
  for _, member in ipairs(#held < most and held or {}) do
    local host = with_host(lease_of(member:sub(-8)).entry).host
    counts[host] = (counts[host] or 0) + 1
  end
  for host, count in pairs(counts) do
    local is_healthy = host.answered and host.failures == 0 and host.latency <= quick
    if count == host.leased and is_healthy and host.crawl_delay == 0 and host.due <= now then own[#own + 1] = host end
  end
  return own, #held
end

-- Lua compares strings by the server's locale.
local function is_before(url_key, other)
  local high, low = struct.unpack('>I4I4', url_key)
  local other_high, other_low = struct.unpack('>I4I4', other)
  return high < other_high or high == other_high and low < other_low
end

-- The priority and the URL key of the best entry of those hosts that are busy.
local function best_of(own)
  local best, best_key
  for _, host in ipairs(own) do
    if host.state == 'busy' then
      local priority, url_key = priority_of(host, host.id .. host.best), host.best:sub(9)
      if not best or priority > best or priority == best and is_before(url_key, best_key) then
        best, best_key = priority, url_key
      end
    end
  end
  return best, best_key
end

return transition(function(worker, limit, ttl, floor, ahead, quick)
  keep_worker_alive(worker, ttl)
  local leases, work = {}, catch_up()

  local function lend_up_to(most, is_ahead, best, ...)
    while #leases < math.min(most, limit, work) and crawl.state == 'running' do
      local priority, url_key = best(...)
      local least = crawl.spent < crawl.budget and floor or math.max(floor, ABOVE_URGENT)
      if not priority or priority < least then break end
      leases[#leases + 1] = lend(url_key, worker, ARGV[4] .. #leases, ttl, is_ahead)
    end
  end

  lend_up_to(limit, false, indexed_at, key.ready, '0')
  if ahead > 0 and crawl.delay == 0 and #leases < math.min(limit, work) then
    local own, held = own_hosts(worker, ahead, quick)
    lend_up_to(#leases + ahead - held, true, best_of, own)
  end
  local due = call('ZRANGE', key.waiting, '0', '0', 'WITHSCORES')[2]
  return {leases, due and exact(math.max(0, due - now)) or false, progress(), #leases == work}
end)
