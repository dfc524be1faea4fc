-- What lets a write take one round trip, and be sent again if its response is lost. It holds no logic of
-- yourcall's own: the statements come as arguments. Rename the function whenever it changes.

-- The last write that each session committed.
CREATE TABLE IF NOT EXISTS yourcall_receipts (
    session TEXT PRIMARY KEY,
    serial BIGINT NOT NULL,
    at TIMESTAMPTZ NOT NULL
);

CREATE OR REPLACE FUNCTION yourcall_write(
    author TEXT, number BIGINT, statements TEXT[], guards BOOLEAN[], params TEXT[]
) RETURNS BOOLEAN LANGUAGE plpgsql AS $$
DECLARE
    changed BIGINT;
BEGIN
    IF number = 1 THEN
        DELETE FROM yourcall_receipts WHERE at < now() - INTERVAL '1 day';
    END IF;
    -- If an earlier try is still running, this waits to see how it ends.
    INSERT INTO yourcall_receipts AS receipt VALUES (author, number, now())
        ON CONFLICT (session) DO UPDATE SET serial = number, at = now() WHERE receipt.serial < number;
    IF NOT FOUND THEN
        RETURN TRUE;
    END IF;
    FOR place IN 1 .. cardinality(statements) LOOP
        EXECUTE statements[place] USING params;
        GET DIAGNOSTICS changed = ROW_COUNT;
        IF guards[place] AND changed = 0 THEN
            RAISE no_data_found;
        END IF;
    END LOOP;
    RETURN TRUE;
EXCEPTION WHEN no_data_found THEN
    RETURN FALSE;
END
$$;
