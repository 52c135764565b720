-- Store a value unless another version was expected. Replies with the new version, or with nothing.
-- The data may be megabytes, so it comes as ARGV[5] and is not unpacked.
return transition(function(name, expect)
  if expect and expect ~= tonumber(call('HGET', key.versions, name) or 0) then return false end
  call('HSET', key.shared, name, ARGV[5])
  return call('HINCRBY', key.versions, name, 1)
end)
