-- One transaction. Of several servers that start at once, the others wait at the first statement and then fail.
CREATE TABLE wayhold_schema (version bigint PRIMARY KEY, flushes bigint NOT NULL DEFAULT 0);
INSERT INTO wayhold_schema (version) VALUES (1);

-- Names and ids are bytes, so that the database's encoding and collation do not matter.
-- The spare room lets a save replace a head within its page, which touches no index.
CREATE TABLE wayhold_heads (
    player uuid PRIMARY KEY,
    stamp bigint NOT NULL,
    owner bigint,
    revision bigint NOT NULL,
    base bigint NOT NULL,
    name_key bytea NOT NULL,
    data bytea NOT NULL
) WITH (fillfactor = 50);
CREATE INDEX wayhold_heads_by_name ON wayhold_heads (name_key, player);

CREATE TABLE wayhold_revisions (
    player uuid,
    number bigint,
    pinned smallint NOT NULL,
    info bytea NOT NULL,
    body bytea NOT NULL,
    PRIMARY KEY (player, number)
) WITH (toast_tuple_target = 8160);
-- Bodies arrive compressed.
ALTER TABLE wayhold_revisions ALTER body SET STORAGE EXTERNAL;

CREATE TABLE wayhold_inbox (
    player uuid,
    place bigint GENERATED ALWAYS AS IDENTITY,
    state smallint NOT NULL,
    id bytea,
    data bytea NOT NULL,
    PRIMARY KEY (player, id)
);
CREATE INDEX wayhold_inbox_queued ON wayhold_inbox (player) WHERE state = 0;
CREATE INDEX wayhold_inbox_open ON wayhold_inbox (player) WHERE state IN (0, 1);
-- A database may lack these two. Reading is then right, only slower for a player who has had many changes.
CREATE INDEX wayhold_inbox_unsuccessful ON wayhold_inbox (player) WHERE state IN (0, 1, 2);
CREATE INDEX wayhold_inbox_in_order ON wayhold_inbox (player, place);

CREATE TABLE wayhold_runs (
    id bigint PRIMARY KEY,
    lease bigint NOT NULL,
    heartbeat bigint NOT NULL,
    name bytea NOT NULL,
    info bytea NOT NULL
);

CREATE TABLE wayhold_records (name bytea PRIMARY KEY, stamp bigint NOT NULL, data bytea NOT NULL);

CREATE OR REPLACE FUNCTION wayhold_lost_race() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    RAISE serialization_failure USING MESSAGE = 'another Wayhold wrote one of these players first, which is harmless';
END $$;
