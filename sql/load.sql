-- Move the valid staged rows into `events`, each (session, seq) once.
INSERT INTO events BY NAME
SELECT * EXCLUDE (v, problem, has_unique_id, has_legacy_text) REPLACE (
    -- The writer leaves out fields that have their default.
    coalesce(explicit, false) AS explicit, coalesce(simulated, false) AS simulated,
    coalesce(generated, false) AS generated, coalesce(explored, false) AS explored,
    coalesce(is_repeat, false) AS is_repeat, coalesce(outcome, 'unknown') AS outcome,
    coalesce(typed_chars, 0) AS typed_chars, coalesce(inserted_chars, 0) AS inserted_chars,
    coalesce(prior_shown, 0) AS prior_shown, coalesce(prior_accepted, 0) AS prior_accepted,
    -- Someone else's opt-in does not bring code onto this machine.
    CASE WHEN $keep_code THEN context END AS context,
    CASE WHEN $keep_code THEN suggestion END AS suggestion,
    CASE WHEN $keep_code OR context IS NULL THEN repaired END AS repaired
)
FROM staged
WHERE rowid IN (
    SELECT min(position)
    FROM checked ANTI JOIN events USING (session, seq) LEFT JOIN retired_sessions USING (session)
    WHERE rejection IS NULL AND (last_us IS NULL OR at_us > last_us)
    GROUP BY session, seq
);
