-- Each statement commits by itself, so each can be repeated, and the version is written last.
CREATE TABLE IF NOT EXISTS wayhold_schema (version BIGINT PRIMARY KEY, flushes BIGINT NOT NULL DEFAULT 0) ENGINE = InnoDB;

-- Names and ids are bytes, so that no collation folds their case or their trailing spaces.
-- `expected` is how a write brings the stamp that it expects into ON DUPLICATE KEY UPDATE. Nothing reads it back.
CREATE TABLE IF NOT EXISTS wayhold_heads (
    player BINARY(16) PRIMARY KEY,
    expected BIGINT,
    stamp BIGINT NOT NULL,
    owner BIGINT,
    revision BIGINT NOT NULL,
    base BIGINT NOT NULL,
    name_key VARBINARY(190) NOT NULL,
    data LONGBLOB NOT NULL,
    KEY by_name (name_key)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS wayhold_revisions (
    player BINARY(16),
    number BIGINT,
    pinned TINYINT NOT NULL,
    info LONGBLOB NOT NULL,
    body LONGBLOB NOT NULL,
    PRIMARY KEY (player, number)
) ENGINE = InnoDB;

-- A database may lack `in_order`. Reading is then right, only slower for a player who has had many changes.
CREATE TABLE IF NOT EXISTS wayhold_inbox (
    player BINARY(16),
    place BIGINT NOT NULL AUTO_INCREMENT,
    state TINYINT NOT NULL,
    id VARBINARY(190),
    data LONGBLOB NOT NULL,
    PRIMARY KEY (player, id),
    KEY by_place (place),
    KEY in_order (player, place),
    KEY by_state (state, player)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS wayhold_runs (
    id BIGINT PRIMARY KEY,
    lease BIGINT NOT NULL,
    heartbeat BIGINT NOT NULL,
    name VARBINARY(190) NOT NULL,
    info LONGBLOB NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS wayhold_records (
    name VARBINARY(190) PRIMARY KEY,
    stamp BIGINT NOT NULL,
    data LONGBLOB NOT NULL
) ENGINE = InnoDB;

INSERT IGNORE INTO wayhold_schema (version) VALUES (1)
