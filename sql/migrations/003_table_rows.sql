-- How a row of an imported table is known again: see telemetry/importers/overlap.py. Rows from before have nulls.
ALTER TABLE events ADD COLUMN table_log INTEGER;
ALTER TABLE events ADD COLUMN table_place BIGINT;
ALTER TABLE events ADD COLUMN table_content BIGINT;
