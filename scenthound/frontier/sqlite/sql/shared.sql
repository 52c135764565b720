-- Transitions of the values that workers share.

-- Store a value unless another version was expected. Replies with the new version, or with nothing.
CREATE TEMP VIEW write_value (name, data, expect) AS SELECT 0, 0, 0;
CREATE TEMP TRIGGER write_value INSTEAD OF INSERT ON write_value BEGIN
    INSERT INTO enter VALUES (0);
    INSERT INTO reply SELECT version + 1 FROM (SELECT coalesce(max(version), 0) AS version FROM shared WHERE name = new.name)
    WHERE version = coalesce(new.expect, version);
    -- Passing through a SELECT, a checkpoint of many megabytes would be copied several times more.
    INSERT OR REPLACE INTO shared SELECT new.name, json, x'' FROM reply;
    UPDATE shared SET data = new.data WHERE name = new.name AND EXISTS (SELECT 1 FROM reply);
END;

-- Replies with the first value for each name.
CREATE TEMP VIEW claim (claims) AS SELECT 0;
CREATE TEMP TRIGGER claim INSTEAD OF INSERT ON claim BEGIN
    INSERT INTO enter VALUES (0);
    INSERT INTO claim_one SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]') FROM json_each(new.claims);
END;

CREATE TEMP VIEW claim_one (name, value) AS SELECT 0, 0;
CREATE TEMP TRIGGER claim_one INSTEAD OF INSERT ON claim_one BEGIN
    INSERT INTO claims VALUES (new.name, new.value) ON CONFLICT DO NOTHING;
    INSERT INTO reply SELECT json_quote(value) FROM claims WHERE name = new.name;
END;

-- Replies with the total after each mark.
CREATE TEMP VIEW tally (marks) AS SELECT 0;
CREATE TEMP TRIGGER tally INSTEAD OF INSERT ON tally BEGIN
    INSERT INTO enter VALUES (0);
    INSERT INTO tally_one SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]') FROM json_each(new.marks);
END;

CREATE TEMP VIEW tally_one (name, amount) AS SELECT 0, 0;
CREATE TEMP TRIGGER tally_one INSTEAD OF INSERT ON tally_one BEGIN
    INSERT INTO tallies VALUES (new.name, new.amount) ON CONFLICT (name) DO UPDATE SET total = total + new.amount;
    INSERT INTO reply SELECT total FROM tallies WHERE name = new.name;
END;
