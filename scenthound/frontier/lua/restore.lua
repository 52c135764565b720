-- Finish the URL keys, given end to end, unless they are leased. Raise the run's figures to those given.
return transition(function(url_keys, spent, outcomes)
  for at = 1, #url_keys, 8 do
    local url_key = url_keys:sub(at, at + 7)
    if call('HEXISTS', key.leases, url_key) == 0 then
      local entry = dequeue(url_key)
      if entry then forget_payload(entry) end
      if finished:put(url_key) then crawl.finished = crawl.finished + 1 end
    end
  end
  crawl.spent = math.max(crawl.spent, spent)
  for outcome, count in pairs(outcomes) do
    if count > tonumber(call('HGET', key.outcomes, outcome) or 0) then call('HSET', key.outcomes, outcome, count) end
  end
end)
