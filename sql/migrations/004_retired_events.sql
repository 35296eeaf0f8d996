-- What stats.sql gave, for each person and day, for the events that have made way for newer ones.
CREATE TABLE retired_totals (
    "user" VARCHAR NOT NULL, simulated BOOLEAN NOT NULL, last_us BIGINT NOT NULL, kind VARCHAR NOT NULL,
    requests BIGINT, shown BIGINT, accepted BIGINT, typed_chars BIGINT, inserted_chars BIGINT, keystrokes_saved BIGINT,
    repaired VARCHAR[]
);
-- A session's events up to this time are in those totals, and must not be counted again when a copy of them turns up.
CREATE TABLE retired_sessions (session VARCHAR PRIMARY KEY, last_us BIGINT NOT NULL);
