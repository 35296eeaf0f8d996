-- One row per automatic request for a suggestion: its features, and what came of it.
-- gates/features.py computes the same features in the server.
WITH counted AS (
    SELECT
        session, ended_us, outcome, probability, caret_offset, document_chars,
        outcome IN ('accepted', 'partly_accepted') AS accepted,
        row_number() OVER so_far AS shown_count,
        sum(accepted::INTEGER) OVER so_far::BIGINT AS accepted_count,
        max(CASE WHEN accepted THEN ended_us END) OVER so_far AS accepted_us
    FROM chosen
    WHERE outcome IN ('accepted', 'partly_accepted', 'typed_through', 'ignored', 'cancelled')
    WINDOW so_far AS (PARTITION BY session ORDER BY ended_us, seq ROWS UNBOUNDED PRECEDING)
),

-- The state of a person's history just after each outcome. Outcomes that share a time leave one state.
history AS (
    SELECT
        *,
        (accepted_count - lag(accepted_count, 8, 0) OVER so_far) / least(shown_count, 8) AS recent_accept_rate,
        shown_count - max(CASE WHEN accepted THEN shown_count ELSE 0 END) OVER so_far AS misses_in_a_row
    FROM counted
    WINDOW so_far AS (PARTITION BY session ORDER BY shown_count ROWS UNBOUNDED PRECEDING)
    QUALIFY ended_us IS DISTINCT FROM lead(ended_us) OVER so_far
)

SELECT
    e.user, e.session, e.seq, e.at_us, e.simulated,

    -- Known at the request.
    e.language, e.scope, e.previous_token, e.follows, e.line_above, e.last_action, e.previous_action,
    e.line_chars, e.indent_chars, e.word_chars, e.caret_offset, e.chars_per_second, e.pause_ms, e.recent_deletes,
    e.document_chars - e.caret_offset AS chars_below,

    -- From outcomes that were settled before the request. The rate starts from 3 in 10, about what people accept.
    (e.prior_accepted + coalesce(h.accepted_count, 0) + 3) / (e.prior_shown + coalesce(h.shown_count, 0) + 10)
        AS accept_rate,
    h.recent_accept_rate, h.misses_in_a_row,
    (e.at_us - h.accepted_us) // 1000 AS since_accept_ms,
    h.outcome AS last_outcome, h.probability AS last_probability,
    (e.at_us - h.ended_us) // 1000 AS since_outcome_ms,
    e.caret_offset - h.caret_offset AS caret_moved,
    e.document_chars - h.document_chars AS document_grew,

    -- Known once the model has run: for the filter only.
    e.suggestion_start, e.suggestion_end, e.suggestion_chars, e.suggestion_tokens, e.suggestion_lines,
    e.probability, e.latency_ms, e.is_repeat,
    CASE WHEN e.tool <> 'stenocode' AND e.mean_logprob IS NOT NULL THEN e.mean_logprob * e.suggestion_tokens
        WHEN e.tool = 'stenocode' THEN ln(greatest(e.probability, 1e-9)) END AS total_logprob,
    coalesce(e.mean_logprob, total_logprob / greatest(e.suggestion_tokens, 1)) AS mean_logprob,
    e.mean_logprob - e.alternative_logprob AS logprob_margin,

    -- Labels.
    e.outcome IN ('accepted', 'partly_accepted', 'typed_through', 'ignored', 'cancelled') AS shown,
    e.outcome IN ('accepted', 'partly_accepted') AS accepted,
    e.outcome = 'cancelled' AS cancelled,
    CASE WHEN e.outcome IN ('accepted', 'partly_accepted') THEN greatest(e.inserted_chars, 1) ELSE 0 END AS symbols,

    -- A request that a gate refused has a label only when exploration let it through, and then stands for all those
    -- that it did not. Zero means no label.
    CASE
        WHEN e.outcome = 'unknown' OR NOT e.generated THEN 0
        WHEN e.gated_by IS NULL THEN 1
        WHEN e.explored THEN 1 / e.explore_probability
        ELSE 0
    END AS weight
FROM (FROM chosen WHERE NOT explicit) AS e
ASOF LEFT JOIN history AS h ON e.session = h.session AND e.at_us > h.ended_us
