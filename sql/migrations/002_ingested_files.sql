-- Event files only grow, so one whose size is recorded here has nothing new.
CREATE TABLE ingested_files (name VARCHAR PRIMARY KEY, size_bytes BIGINT NOT NULL);
