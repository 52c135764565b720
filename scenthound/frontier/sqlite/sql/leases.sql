-- Transitions that begin and end leases.

-- Requeue expired leases, wake the entries and hosts that are due, and lend up to `size` entries, the best first.
-- Replies with the leases, and last with the wait and the progress.
CREATE TEMP VIEW lease (worker, size, ttl, floor, token, ahead, quick) AS SELECT 0, 0, 0, 0, 0, 0, 0;
CREATE TEMP TRIGGER lease INSTEAD OF INSERT ON lease BEGIN
    INSERT INTO heartbeat_worker VALUES (new.worker, new.ttl);
    INSERT INTO take_back SELECT key, host, 1 FROM entries
    WHERE token IS NOT NULL AND expires <= (SELECT now FROM clock);
    INSERT INTO wake_one SELECT key FROM deferred WHERE due <= (SELECT now FROM clock);
    INSERT INTO place VALUES (0);
    UPDATE hosts SET state = 'ready' WHERE id IN (
        SELECT id FROM hosts INDEXED BY hosts_by_due WHERE state = 'waiting' AND due <= (SELECT now FROM clock)
    );
    INSERT INTO lend_next SELECT new.worker, new.ttl, new.floor, new.token || n FROM (
        WITH RECURSIVE turns (n) AS (
            -- A turn in which no host is ready still takes time.
            SELECT min(new.size, queued, host_concurrency * (
                SELECT count(*) FROM (SELECT 1 FROM hosts WHERE hosts.state = 'ready' LIMIT new.size)
            )) FROM crawl WHERE state = 'running'
            UNION ALL SELECT n - 1 FROM turns WHERE n > 1
        ) SELECT n FROM turns WHERE n > 0
    );
    INSERT INTO lend_ahead SELECT new.worker, new.ttl, new.floor, new.token || 'a' || n, new.quick FROM (
        WITH RECURSIVE turns (n) AS (
            SELECT min(
                new.size - (SELECT count(*) FROM reply),
                new.ahead - (SELECT count(*) FROM lent WHERE worker = new.worker)
            ) FROM crawl WHERE state = 'running' AND delay = 0 AND new.ahead > 0
            UNION ALL SELECT n - 1 FROM turns WHERE n > 1
        ) SELECT n FROM turns WHERE n > 0
    );
    INSERT INTO reply SELECT json_array(
        (SELECT min(due) FROM hosts INDEXED BY hosts_by_due WHERE state = 'waiting') - now, json(json)
    ) FROM progress, clock;
END;

CREATE TEMP VIEW first_ready AS
SELECT id, best, best_key FROM hosts WHERE state = 'ready' ORDER BY best DESC, best_key LIMIT 1;

CREATE TEMP VIEW lend_next (worker, ttl, floor, token) AS SELECT 0, 0, 0, 0;
CREATE TEMP TRIGGER lend_next INSTEAD OF INSERT ON lend_next
WHEN (SELECT best FROM hosts WHERE state = 'ready' ORDER BY best DESC LIMIT 1)
     >= (SELECT iif(spent < budget, new.floor, max(new.floor, 15e8)) FROM crawl) BEGIN
    INSERT INTO lend VALUES (
        (SELECT best_key FROM first_ready), (SELECT id FROM first_ready), (SELECT best < 15e8 FROM first_ready),
        new.worker, new.ttl, new.token, 0
    );
END;

CREATE TEMP VIEW lent AS SELECT host, worker FROM entries INDEXED BY entries_leased WHERE token IS NOT NULL;

CREATE TEMP VIEW lend_ahead (worker, ttl, floor, token, quick) AS SELECT 0, 0, 0, 0, 0;
CREATE TEMP TRIGGER lend_ahead INSTEAD OF INSERT ON lend_ahead BEGIN
    INSERT INTO lend SELECT best_key, hosts.id, best < 15e8, new.worker, new.ttl, new.token, 1
    FROM (SELECT host FROM lent GROUP BY host HAVING min(worker = new.worker)) AS own
    CROSS JOIN hosts ON hosts.id = own.host
    WHERE hosts.state = 'busy' AND answered AND failures = 0 AND crawl_delay = 0 AND latency <= new.quick
      AND due <= (SELECT now FROM clock)
      AND best >= (SELECT iif(spent < budget, new.floor, max(new.floor, 15e8)) FROM crawl)
    ORDER BY best DESC, best_key LIMIT 1;
END;

CREATE TEMP VIEW lend (key, host, charge, worker, ttl, token, ahead) AS SELECT 0, 0, 0, 0, 0, 0, 0;
CREATE TEMP TRIGGER lend INSTEAD OF INSERT ON lend BEGIN
    UPDATE entries SET
        token = new.token, worker = new.worker, expires = (SELECT now FROM clock) + new.ttl,
        charged = charged OR new.charge
    WHERE key = new.key;
    UPDATE crawl SET spent = spent + new.charge;
    UPDATE hosts SET pages = pages + new.charge WHERE id = new.host;
    INSERT INTO space_out VALUES (new.host);
    INSERT INTO place VALUES (0);
    -- JSON functions round a number to 15 digits, and quote() does not.
    INSERT INTO reply VALUES ((
        SELECT json_object(
            'entry', json_object(
                'key', key, 'host', name, 'url', url, 'score', json(quote(score)),
                'state', json(quote(entries.state)), 'depth', depth, 'source', source, 'kind', kind,
                'payload', payload, 'urgent', urgent, 'free', free
            ),
            'token', token, 'boost', json(quote(boost)), 'tries', tries, 'crashes', crashes,
            'host_failures', failures, 'host_pages', pages, 'cause', cause, 'ahead', new.ahead,
            'failing_for', iif(cause = '', 0, now - max(entries.failing_since, forgiven_at)),
            'host_failing_for', iif(failures = 0, 0, now - max(hosts.failing_since, forgiven_at))
        ) FROM entries, hosts, crawl, clock WHERE key = new.key AND hosts.id = new.host
    ));
END;

-- A host that may lend several entries starts them a delay apart.
CREATE TEMP VIEW space_out (host) AS SELECT 0;
CREATE TEMP TRIGGER space_out INSTEAD OF INSERT ON space_out
WHEN (SELECT host_concurrency > 1 AND answered AND failures = 0 FROM crawl, hosts WHERE hosts.id = new.host) BEGIN
    INSERT INTO postpone VALUES (new.host, 0, 0);
END;

-- Requeue a lease that will not be settled. Its request may have just been sent, so the host waits.
CREATE TEMP VIEW take_back (key, host, crashed) AS SELECT 0, 0, 0;
CREATE TEMP TRIGGER take_back INSTEAD OF INSERT ON take_back BEGIN
    UPDATE entries SET token = NULL, worker = NULL, expires = NULL, crashes = crashes + new.crashed
    WHERE key = new.key;
    INSERT INTO postpone VALUES (new.host, 0, 0);
END;

-- Apply each settlement whose token is still the lease's. Replies with the places of those it applied.
-- Their notes are kilobytes each, so they come apart, end to end.
CREATE TEMP VIEW settle (settlements, notes, merge) AS SELECT 0, 0, 0;
CREATE TEMP TRIGGER settle INSTEAD OF INSERT ON settle BEGIN
    INSERT INTO enter VALUES (0);
    INSERT INTO settle_one
    SELECT
        key, json_extract(value, '$[0]'), (SELECT host FROM entries WHERE key = json_extract(value, '$[0]')),
        json_extract(value, '$[1]'), json_extract(value, '$[2]'), json_extract(value, '$[3]'),
        json_extract(value, '$[4]'), json_extract(value, '$[5]'), json_extract(value, '$[6]'),
        json_extract(value, '$[7]'), substr(new.notes, json_extract(value, '$[8]'), json_extract(value, '$[9]')),
        json_extract(value, '$[10]'), json_extract(value, '$[11]'), json_extract(value, '$[12]'), new.merge
    FROM json_each(new.settlements);
    INSERT INTO place VALUES (0);
END;

CREATE TEMP VIEW settle_one (
    n, key, host, token, outcome, contact, refund, retry, block, found, note, counters, deferral, postpone, merge
) AS SELECT 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0;
CREATE TEMP TRIGGER settle_one INSTEAD OF INSERT ON settle_one
WHEN new.token = (SELECT token FROM entries WHERE key = new.key) BEGIN
    INSERT INTO refund VALUES (new.key, new.host, new.refund);
    UPDATE entries SET token = NULL, worker = NULL, expires = NULL, tries = tries + new.retry
    WHERE key = new.key AND new.outcome IS NULL;
    INSERT INTO defer VALUES (
        new.key, iif(new.outcome IS NULL, new.deferral, NULL),
        coalesce(json_extract(new.contact, '$[0]') + json_extract(new.contact, '$[1]'), 0)
    );
    INSERT INTO finish VALUES (new.key, new.outcome);
    INSERT INTO note_contact VALUES (
        new.host, json_extract(new.contact, '$[0]'), json_extract(new.contact, '$[1]'),
        json_extract(new.contact, '$[2]'), json_extract(new.contact, '$[3]'),
        json_extract(new.contact, '$[4]')
    );
    INSERT INTO postpone SELECT new.host, new.postpone, 0 WHERE new.postpone > 0;
    UPDATE hosts SET blocked = new.block WHERE id = new.host AND new.block != '';
    INSERT INTO offer_all VALUES (new.found, new.merge);
    UPDATE crawl SET log_end = log_end + 1 WHERE length(new.note) > 0;
    INSERT INTO log SELECT log_end, new.note FROM crawl WHERE length(new.note) > 0;
    INSERT INTO counters SELECT key, value FROM json_each(new.counters) WHERE value IS NOT NULL
    ON CONFLICT (name) DO UPDATE SET total = total + excluded.total;
    INSERT INTO reply VALUES (new.n);
END;

CREATE TEMP VIEW refund (key, host, wanted) AS SELECT 0, 0, 0;
CREATE TEMP TRIGGER refund INSTEAD OF INSERT ON refund
WHEN new.wanted AND (SELECT charged FROM entries WHERE key = new.key) BEGIN
    UPDATE entries SET charged = 0 WHERE key = new.key;
    UPDATE crawl SET spent = spent - 1;
    UPDATE hosts SET pages = pages - 1 WHERE id = new.host;
END;

CREATE TEMP VIEW finish (key, outcome) AS SELECT 0, 0;
CREATE TEMP TRIGGER finish INSTEAD OF INSERT ON finish WHEN new.outcome IS NOT NULL BEGIN
    DELETE FROM entries WHERE key = new.key;
    INSERT INTO finished VALUES (new.key) ON CONFLICT DO NOTHING;
    UPDATE crawl SET finished = finished + 1;
    INSERT INTO outcomes VALUES (new.outcome, 1) ON CONFLICT (name) DO UPDATE SET total = total + 1;
END;

CREATE TEMP VIEW note_contact (host, since, latency, failed, pause, crawl_delay) AS SELECT 0, 0, 0, 0, 0, 0;
CREATE TEMP TRIGGER note_contact INSTEAD OF INSERT ON note_contact WHEN new.failed IS NOT NULL BEGIN
    UPDATE hosts SET
        latency = iif(answered, 0.75 * latency + 0.25 * new.latency, new.latency),
        answered = 1,
        failing_since = iif(failures = 0, (SELECT now FROM clock) - new.since - new.latency, failing_since),
        failures = iif(new.failed, failures + 1, 0),
        crawl_delay = coalesce(new.crawl_delay, crawl_delay)
    WHERE id = new.host;
    INSERT INTO postpone VALUES (new.host, new.pause, new.since);
END;
