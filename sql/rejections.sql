-- Why a staged row cannot be stored, or NULL. A reader may have given a reason of its own in `problem`.
CREATE OR REPLACE TEMP VIEW checked AS
SELECT *, rowid AS position, CASE
    WHEN problem IS NOT NULL THEN problem
    WHEN v IS NULL THEN 'not a complete event'
    WHEN v > getvariable('format') THEN 'written by a newer Stenocode: upgrade to read it'
    WHEN "user" IS NULL OR session IS NULL OR seq IS NULL THEN 'no user or event id'
    WHEN at_us IS NULL OR ended_us IS NULL OR ended_us < at_us OR at_us < -1e17 OR ended_us > 1e17 THEN 'no valid time'
    WHEN kind IS NULL OR kind NOT IN ('suggest', 'complete', 'expand', 'typing') THEN 'unknown kind of request'
    WHEN outcome NOT IN (
        'not_generated', 'hidden', 'accepted', 'partly_accepted', 'typed_through', 'ignored', 'cancelled',
        'kept', 'repaired', 'unknown'
    ) THEN 'unknown outcome'
    WHEN probability NOT BETWEEN 0 AND 1 THEN 'probability outside 0 to 1'
    WHEN explored AND coalesce(explore_probability, 0) NOT BETWEEN 1e-4 AND 1 THEN 'explored with no probability'
    WHEN least(typed_chars, suggestion_chars, caret_offset, document_chars, prior_shown, prior_accepted) < 0
        THEN 'negative count'
END AS rejection
FROM staged;
