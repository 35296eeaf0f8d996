-- What the models did for a person, by kind of request. Taking a suggestion or expanding a line costs a key of its own,
-- and a repaired line is counted as saving nothing.
WITH own AS (
    SELECT *, outcome IN ('accepted', 'partly_accepted', 'kept') AS taken
    FROM events
    WHERE tool = 'stenocode' AND simulated = $simulated AND ($user IS NULL OR "user" = $user) AND at_us >= $since_us
)
SELECT
    kind,
    count(*) AS requests,
    count(*) FILTER (taken OR outcome IN ('typed_through', 'ignored', 'cancelled', 'repaired')) AS shown,
    count(*) FILTER (taken) AS accepted,
    sum(typed_chars) AS typed_chars,
    coalesce(sum(inserted_chars) FILTER (taken), 0) AS inserted_chars,
    coalesce(sum(inserted_chars - 1) FILTER (taken), 0) AS keystrokes_saved,
    flatten(list(repaired) FILTER (repaired IS NOT NULL)) AS repaired
FROM own
GROUP BY kind
