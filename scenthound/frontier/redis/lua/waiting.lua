-- Replies with up to `limit` deferred entries, and then the first queued ones of the hosts, as `find` would.
return report(function(hosts, limit)
  local found = {}
  for _, index in ipairs({key.retrying, key.later}) do
    for _, url_key in ipairs(#found < limit and call('ZRANGE', index, 0, limit - #found - 1) or {}) do
      local entry = deferred_entry(url_key)
      table.insert(found, {'queued', to_wire(entry), entry.cause})
    end
  end
  for _, name in ipairs(hosts) do
    local host, left = host_named(name), math.ceil(limit / #hosts)
    local after = host and host.id
    while after and left > 0 do
      local items = order.following(host.id, after, left)
      for _, item in ipairs(items) do
        table.insert(found, {'queued', to_wire(with_host(queued_entry(item:sub(-8)))), ''})
      end
      after, left = items[#items], left - #items
    end
  end
  return found
end)
