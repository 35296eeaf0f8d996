-- Each person's totals in each arm of each gate: what an A/B comparison resamples.
SELECT
    coalesce(gate, tool) AS experiment, arm, simulated, "user",
    max(at_us) AS last_us,
    count(*) FILTER (kind = 'suggest' AND generated) AS generations,
    count(*) FILTER (
        kind = 'suggest' AND outcome IN ('accepted', 'partly_accepted', 'typed_through', 'ignored', 'cancelled')
    ) AS shown,
    count(*) FILTER (kind = 'suggest' AND outcome IN ('accepted', 'partly_accepted')) AS accepted,
    count(*) FILTER (kind = 'suggest' AND outcome = 'cancelled') AS cancelled,
    coalesce(sum(inserted_chars) FILTER (kind = 'suggest'), 0) AS completed_chars,
    sum(typed_chars) + sum(inserted_chars) AS written_chars
FROM events
GROUP BY ALL
ORDER BY experiment, arm, "user"
