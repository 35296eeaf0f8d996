-- Another tool's log may have been imported before a suggestion's outcome was written to it. Make way for the outcome.
DELETE FROM events USING checked
WHERE events.session = checked.session AND events.seq = checked.seq AND checked.rejection IS NULL
    AND (
        events.outcome = 'unknown' AND checked.outcome <> 'unknown'
        OR list_position(['ignored', 'partly_accepted', 'accepted'], events.outcome)
            < list_position(['ignored', 'partly_accepted', 'accepted'], checked.outcome)
    );
