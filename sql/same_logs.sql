-- The logs that the incoming table repeats a part of, the one with the most in common first. Where two exports of one
-- log have rows in the same place, one has all the rows of the other. One place in a hundred may have been corrected.
WITH shared AS (SELECT DISTINCT table_log, session, table_place FROM earlier WHERE table_log IS NOT NULL),
signed AS (
    SELECT table_log, session, table_place, table_content, outcome, 1 AS sign
    FROM (SELECT * EXCLUDE (table_log) FROM incoming WHERE NOT has_unique_id) JOIN shared USING (session, table_place)
    UNION ALL
    SELECT table_log, session, table_place, table_content, outcome, -1 FROM earlier WHERE table_log IS NOT NULL
),
surplus AS (
    SELECT table_log, session, table_place, coalesce(sum(sign) FILTER (outcome <> 'unknown'), 0) AS surplus
    FROM signed
    GROUP BY table_log, session, table_place, table_content, outcome
),
places AS (
    SELECT table_log, max(surplus) > 0 AND min(surplus) < 0 AS differs
    FROM surplus
    GROUP BY table_log, session, table_place
)
SELECT table_log FROM places GROUP BY table_log HAVING avg(differs::INTEGER) <= 0.01 ORDER BY count(*) DESC, table_log
