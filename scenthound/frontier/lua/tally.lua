-- For each pair of name and amount, add the amount. Replies with the total after each.
local tallies = Packed.new(key.tallies, 8, 64, true)

return transition(function(marks)
  local totals = {}
  for i, mark in ipairs(marks) do
    totals[i] = (tallies:get(mark[1]) or 0) + mark[2]
    if mark[2] ~= 0 then tallies:put(mark[1], totals[i]) end
  end
  return totals
end)
