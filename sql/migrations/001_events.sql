-- One row per request. telemetry/events.py explains the columns. (session, seq) is the key; load.sql keeps it
-- unique, since an index over millions of rows would have to fit in memory.
CREATE TABLE events (
    tool VARCHAR NOT NULL, "user" VARCHAR NOT NULL, session VARCHAR NOT NULL, seq BIGINT NOT NULL,
    at_us BIGINT NOT NULL, ended_us BIGINT NOT NULL,
    kind VARCHAR NOT NULL, language VARCHAR, explicit BOOLEAN, model VARCHAR, simulated BOOLEAN,

    chars_per_second FLOAT, pause_ms BIGINT, last_action VARCHAR, previous_action VARCHAR, recent_deletes INTEGER,
    typed_chars INTEGER,

    scope VARCHAR, previous_token VARCHAR, follows VARCHAR, line_above VARCHAR,
    line_chars INTEGER, indent_chars INTEGER, word_chars INTEGER, caret_offset INTEGER, document_chars INTEGER,

    generated BOOLEAN, latency_ms FLOAT, probability DOUBLE,
    mean_logprob FLOAT, alternative_logprob FLOAT, -- Only other tools log these two.
    suggestion_chars INTEGER, suggestion_tokens INTEGER, suggestion_lines INTEGER,
    suggestion_start VARCHAR, suggestion_end VARCHAR, is_repeat BOOLEAN,

    gate VARCHAR, arm VARCHAR, explored BOOLEAN, explore_probability FLOAT, gated_by VARCHAR, stopped_by VARCHAR,
    prior_shown INTEGER, prior_accepted INTEGER,

    outcome VARCHAR NOT NULL, inserted_chars INTEGER, repaired VARCHAR[], context VARCHAR, suggestion VARCHAR
);
