-- Times are milliseconds since the epoch. A `body` is JSON, and holds all free text.

CREATE TABLE fromset_schema (version BIGINT PRIMARY KEY);

CREATE TABLE fromset_instance (
    pid      NAME_TEXT PRIMARY KEY,  -- Machine/key
    born     BIGINT NOT NULL,        -- when it was made
    state    NAME_TEXT NOT NULL,
    version  BIGINT NOT NULL,        -- the number of its last log entry
    ended_at BIGINT,                 -- once it has ended, the time of its last log entry
    body     TEXT NOT NULL
);
CREATE INDEX fromset_instance_ended ON fromset_instance (ended_at) WHERE ended_at IS NOT NULL;

-- This key and the next begin with the row's `born`. Most events are for recent rows, whose entries then share a few
-- pages, where a sender's random keys would have each step of a commit write pages of its own.
CREATE TABLE fromset_log (
    born    BIGINT NOT NULL,
    pid     NAME_TEXT NOT NULL,
    seq     BIGINT NOT NULL,
    effects TEXT,                    -- the names of the effects that it emitted, if any
    body    TEXT NOT NULL,
    PRIMARY KEY (born, pid, seq)
);

CREATE TABLE fromset_receipt (
    born BIGINT NOT NULL,
    pid  NAME_TEXT NOT NULL,
    id   NAME_TEXT NOT NULL,
    at   BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (born, pid, id)
);
CREATE INDEX fromset_receipt_at ON fromset_receipt (at);

CREATE TABLE fromset_parked (
    pid  NAME_TEXT NOT NULL,
    seq  BIGINT NOT NULL,            -- the log entry that parked it
    body TEXT NOT NULL,
    PRIMARY KEY (pid, seq)
);

-- `waiter` holds an event that needs `needed`.
CREATE TABLE fromset_watch (
    needed NAME_TEXT NOT NULL,
    waiter NAME_TEXT NOT NULL,
    PRIMARY KEY (needed, waiter)
) WITHOUT ROWID;

CREATE TABLE fromset_outbox (
    id      NAME_TEXT PRIMARY KEY,
    topic   NAME_TEXT NOT NULL,      -- who can do it, such as effect:Invoice.SendReceipt
    pid     NAME_TEXT NOT NULL,
    lane    NAME_TEXT NOT NULL,      -- entries of one lane go in the order of `place`
    place   BIGINT NOT NULL,
    due     BIGINT NOT NULL,         -- while it is leased, the end of the lease
    attempt BIGINT NOT NULL,         -- rises with every claim, which fences out the worker before
    leases  BIGINT NOT NULL,         -- the claims since a worker last handed it back
    body    TEXT NOT NULL
);
CREATE INDEX fromset_outbox_due ON fromset_outbox (topic, due);
CREATE INDEX fromset_outbox_lane ON fromset_outbox (lane, place);

CREATE TABLE fromset_question (
    pid  NAME_TEXT NOT NULL,
    id   NAME_TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (pid, id)
);

CREATE TABLE fromset_dead (
    id   NAME_TEXT PRIMARY KEY,
    at   BIGINT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX fromset_dead_at ON fromset_dead (at, id);

-- The delegated children that a kill of `parent` must reach.
CREATE TABLE fromset_child (
    parent NAME_TEXT NOT NULL,
    child  NAME_TEXT NOT NULL,
    PRIMARY KEY (parent, child)
) WITHOUT ROWID;

CREATE TABLE fromset_crontab (account NAME_TEXT PRIMARY KEY, body TEXT NOT NULL);
