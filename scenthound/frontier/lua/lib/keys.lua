-- The keys of a crawl. A script is the files of lib/ followed by one transition.
--
-- KEYS[1] is "scenthound:{NAME}:crawl". The others differ in their last word, so all share a cluster slot.
-- A URL's key is 8 bytes, and a host's id 4. "Packed" is a pair of Redis keys: see packed.lua.

local key = {}
for _, name in ipairs({
  'crawl',     -- hash: the id, the pace, and the run's budget and counts
  'runs',      -- set: every run that ever began
  'outcomes',  -- hash: outcome -> count in this run
  'counters',  -- hash: name -> total in this run
  'entries',   -- packed: URL key -> queued entry
  'order',     -- packed: host id, rank, URL key; each host's queue, the best first
  'payloads',  -- hash: URL key -> payload, kept apart because it may be large
  'charged',   -- sorted set: queued URL key -> number of the run that it was charged to
  'finished',  -- packed: URL key
  'leases',    -- hash: URL key -> lease, with its entry
  'expiries',  -- sorted set: leased URL key -> time
  'holders',   -- sorted set by bytes: worker, a zero byte, leased URL key
  'host_ids',  -- packed: hash of a host's name -> id
  'hosts',     -- packed: host id -> host
  'ready',     -- packed: priority and key of the first entry, host id; hosts that may lend
  'held',      -- packed: the same for hosts that are waiting or busy
  'lowest',    -- packed: the same for every host's last entry, once the queue has been trimmed
  'waiting',   -- sorted set: host id -> time at which it falls due
  'blocked',   -- sorted set by bytes: host name
  'slowest',   -- sorted set: host name -> latency, for the slowest hundred
  'workers',   -- hash: worker -> when it was last seen, and when it expires
  'roles',     -- hash: role -> worker, and when it expires
  'log',       -- list: the notes that are not trimmed yet
  'shared',    -- hash: name -> data
  'versions',  -- hash: name -> version
  'claims',    -- packed: name -> first value
  'tallies',   -- packed: name -> total
  'receipts',  -- hash: a client's step -> its id and its reply
}) do
  key[name] = KEYS[1]:sub(1, -6) .. name
end

local call = redis.call
