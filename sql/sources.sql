-- How many labelled suggestions each source has. The replay typist's events are a source of their own.
SELECT
    CASE WHEN simulated AND tool = 'stenocode' THEN 'simulated' ELSE tool END AS source,
    count(*) AS shown,
    count(*) FILTER (outcome IN ('accepted', 'partly_accepted')) AS accepted,
    count(DISTINCT "user") AS users
FROM events
WHERE kind = 'suggest' AND NOT explicit AND (tool = 'stenocode' OR NOT simulated)
    AND outcome IN ('accepted', 'partly_accepted', 'typed_through', 'ignored', 'cancelled')
GROUP BY ALL
ORDER BY shown DESC, source
