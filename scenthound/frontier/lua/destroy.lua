-- Remove every key of the crawl. Redis frees their memory on another thread.
for _, name in pairs(key) do call('UNLINK', name, name .. ':bounds') end
