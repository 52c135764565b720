-- An ordered map from fixed-width byte strings, at a few bytes of overhead each where a sorted set takes 100.
--
-- Neighbours share a chunk, like the leaves of a B-tree. A hash holds each chunk under its lower bound, and a
-- sorted set holds the bounds, except that of the first chunk, which is ''. A chunk is a count byte, the
-- keys end to end and, in a map with values, those as a MessagePack array. Changed chunks are written once,
-- at the end of the script.

local Packed = {}
Packed.__index = Packed
local changed_chunks = {}

-- `width` is a multiple of 4 up to 24, and `capacity` is below 256.
function Packed.new(name, width, capacity, has_values)
  return setmetatable({
    name = name, bounds = name .. ':bounds', width = width, capacity = capacity, has_values = has_values,
    -- Lua compares strings by the server's locale, so keys are compared as four numbers.
    quarters = '>' .. ('I' .. ('123456'):sub(width / 4, width / 4)):rep(4),
    loaded = {},
  }, Packed)
end

function Packed:load(bound)
  local chunk = self.loaded[bound]
  if not chunk then
    local bytes = call('HGET', self.name, bound) or '\0'
    local count = bytes:byte()
    chunk = {map = self, bound = bound, count = count, keys = bytes:sub(2, 1 + count * self.width), bytes = bytes}
    self.loaded[bound] = chunk
  end
  return chunk
end

-- Most look-ups miss, so values are decoded only on demand.
function Packed:values(chunk)
  if not chunk.values then
    chunk.values = chunk.count > 0 and cmsgpack.unpack(chunk.bytes:sub(2 + #chunk.keys)) or {}
  end
  return chunk.values
end

function Packed:key_at(chunk, index)
  return chunk.keys:sub((index - 1) * self.width + 1, index * self.width)
end

function Packed:chunk_below(limit)
  return self:load(call('ZREVRANGEBYLEX', self.bounds, limit, '-', 'LIMIT', '0', '1')[1] or '')
end

-- The chunk for `wanted`, the index at which it is or belongs, and whether it is there.
function Packed:search(wanted)
  local chunk = self:chunk_below('[' .. wanted)
  local keys, width, quarters, unpack = chunk.keys, self.width, self.quarters, struct.unpack
  local a, b, c, d = unpack(quarters, wanted)
  local low, high = 0, chunk.count
  while low < high do
    local middle = (low + high - (low + high) % 2) / 2
    local p, q, r, s = unpack(quarters, keys, middle * width + 1)
    local difference = p ~= a and p - a or q ~= b and q - b or r ~= c and r - c or s - d
    if difference == 0 then return chunk, middle + 1, true end
    if difference < 0 then low = middle + 1 else high = middle end
  end
  return chunk, low + 1, false
end

function Packed:has(wanted)
  local _, _, found = self:search(wanted)
  return found
end

function Packed:get(wanted)
  local chunk, index, found = self:search(wanted)
  if found then return self:values(chunk)[index] end
end

function Packed:split_if_full(chunk)
  changed_chunks[chunk] = true
  if chunk.count <= self.capacity then return end
  local kept = math.ceil(chunk.count / 2)
  local upper = {
    map = self, bound = self:key_at(chunk, kept + 1), count = chunk.count - kept,
    keys = chunk.keys:sub(kept * self.width + 1),
  }
  if self.has_values then
    chunk.values, upper.values = {unpack(chunk.values, 1, kept)}, {unpack(chunk.values, kept + 1)}
  end
  chunk.count, chunk.keys = kept, chunk.keys:sub(1, kept * self.width)
  self.loaded[upper.bound], changed_chunks[upper] = upper, true
  call('ZADD', self.bounds, '0', upper.bound)
end

function Packed:merge_if_sparse(chunk)
  changed_chunks[chunk] = true
  if chunk.count * 4 >= self.capacity or chunk.bound == '' then return end
  local lower = self:chunk_below('(' .. chunk.bound)
  if self.has_values then
    local values = self:values(lower)
    for index, value in ipairs(chunk.values) do values[lower.count + index] = value end
  end
  lower.count, lower.keys = lower.count + chunk.count, lower.keys .. chunk.keys
  self.loaded[chunk.bound], changed_chunks[chunk] = nil, nil
  call('ZREM', self.bounds, chunk.bound)
  call('HDEL', self.name, chunk.bound)
  self:split_if_full(lower)
end

-- Returns whether the key is new.
function Packed:put(wanted, value)
  local chunk, index, found = self:search(wanted)
  if not found then
    if self.has_values then table.insert(self:values(chunk), index, value) end
    local at = (index - 1) * self.width
    chunk.count, chunk.keys = chunk.count + 1, chunk.keys:sub(1, at) .. wanted .. chunk.keys:sub(at + 1)
    self:split_if_full(chunk)
  elseif self.has_values then
    self:values(chunk)[index], changed_chunks[chunk] = value, true
  end
  return not found
end

-- Returns the value that the key had.
function Packed:remove(wanted)
  local chunk, index, found = self:search(wanted)
  if not found then return nil end
  local value = self.has_values and table.remove(self:values(chunk), index)
  local at = (index - 1) * self.width
  chunk.count, chunk.keys = chunk.count - 1, chunk.keys:sub(1, at) .. chunk.keys:sub(at + self.width + 1)
  self:merge_if_sparse(chunk)
  return value
end

-- Iterates over the keys that are not below `prefix`. The map must not change meanwhile.
function Packed:from(prefix)
  local chunk, index = self:search(prefix .. ('\0'):rep(self.width - #prefix))
  return function()
    while index > chunk.count do
      local bound = call('ZRANGEBYLEX', self.bounds, '(' .. chunk.bound, '+', 'LIMIT', '0', '1')[1]
      if not bound then return nil end
      chunk, index = self:load(bound), 1
    end
    index = index + 1
    return self:key_at(chunk, index - 1)
  end
end

-- The last key that starts with `prefix` or is below it.
function Packed:last(prefix)
  local chunk, index, found = self:search(prefix .. ('\255'):rep(self.width - #prefix))
  if found then return self:key_at(chunk, index) end
  if index == 1 and chunk.bound ~= '' then
    chunk = self:chunk_below('(' .. chunk.bound)
    index = chunk.count + 1
  end
  if index > 1 then return self:key_at(chunk, index - 1) end
end

function Packed.save()
  for chunk in pairs(changed_chunks) do
    local values = chunk.map.has_values and cmsgpack.pack(chunk.values) or ''
    call('HSET', chunk.map.name, chunk.bound, string.char(chunk.count) .. chunk.keys .. values)
  end
end
