-- What the migrations make of an empty file. `python -m tests.store.new_sqlite` writes it.
CREATE TABLE smartcrawler_version ( version_num VARCHAR(32) NOT NULL, CONSTRAINT smartcrawler_version_pkc PRIMARY KEY (version_num) );

CREATE TABLE topics ( id INTEGER NOT NULL, name TEXT NOT NULL, keyword TEXT NOT NULL, learned JSON, description JSON, terms JSON, PRIMARY KEY (id), UNIQUE (name) );

CREATE TABLE runs ( id INTEGER NOT NULL, topic INTEGER NOT NULL, chain INTEGER NOT NULL, journal INTEGER NOT NULL, pid INTEGER NOT NULL, max_requests BIGINT NOT NULL, budget BIGINT NOT NULL, requests BIGINT NOT NULL, pool BIGINT, spider TEXT NOT NULL, host TEXT NOT NULL, detail TEXT NOT NULL, outcome TEXT, job TEXT, arguments JSON NOT NULL, started_at DOUBLE NOT NULL, seen_at DOUBLE NOT NULL, role TEXT DEFAULT 'explore' NOT NULL, is_stopping BOOLEAN DEFAULT 0 NOT NULL, call JSON, PRIMARY KEY (id) );

CREATE TABLE steps ( run INTEGER NOT NULL, number INTEGER NOT NULL, at DOUBLE NOT NULL, step JSON NOT NULL, PRIMARY KEY (run, number) );

CREATE TABLE members ( chain INTEGER NOT NULL, kind TEXT NOT NULL, "key" TEXT NOT NULL, PRIMARY KEY (chain, kind, "key") );

CREATE TABLE robots ( journal INTEGER NOT NULL, origin TEXT NOT NULL, site TEXT NOT NULL, rules TEXT NOT NULL, fetched_at DOUBLE NOT NULL, PRIMARY KEY (journal, origin) );

CREATE TABLE harvests ( run INTEGER NOT NULL, site TEXT NOT NULL, requests BIGINT NOT NULL, PRIMARY KEY (run, site) );

CREATE TABLE sites ( topic INTEGER NOT NULL, site TEXT NOT NULL, url TEXT NOT NULL, title TEXT NOT NULL, found_by TEXT NOT NULL, status TEXT NOT NULL, detail TEXT NOT NULL, via TEXT, stop_rule TEXT, score DOUBLE NOT NULL, relevant BOOLEAN NOT NULL, visits INTEGER NOT NULL, journal INTEGER NOT NULL, barrier TEXT, verdict TEXT, note TEXT, reasons JSON, sample JSON, first_seen DOUBLE, vetted_at DOUBLE, general BOOLEAN DEFAULT 0 NOT NULL, PRIMARY KEY (topic, site) );

CREATE TABLE pages ( number INTEGER NOT NULL, topic INTEGER NOT NULL, similarity_count INTEGER NOT NULL, depth INTEGER NOT NULL, links_total INTEGER NOT NULL, links_distinct INTEGER NOT NULL, "key" TEXT NOT NULL, site TEXT NOT NULL, state TEXT NOT NULL, fingerprint TEXT NOT NULL, score DOUBLE NOT NULL, fetched_at DOUBLE NOT NULL, relevant BOOLEAN NOT NULL, centre BOOLEAN NOT NULL, rendered BOOLEAN NOT NULL, listed BOOLEAN NOT NULL, url TEXT NOT NULL, title TEXT NOT NULL, snippet TEXT NOT NULL, via TEXT, etag TEXT, last_modified TEXT, history JSON, text TEXT NOT NULL, links JSON NOT NULL, misses INTEGER DEFAULT '0' NOT NULL, PRIMARY KEY (number) );

CREATE TABLE top_pages ( topic INTEGER NOT NULL, rank INTEGER NOT NULL, "key" TEXT NOT NULL, PRIMARY KEY (topic, rank) );

CREATE TABLE forms ( topic INTEGER NOT NULL, "key" TEXT NOT NULL, site TEXT NOT NULL, page TEXT NOT NULL, searchable BOOLEAN NOT NULL, live BOOLEAN NOT NULL, allowed BOOLEAN, role TEXT, definition JSON NOT NULL, progress JSON, standing DOUBLE, evidence TEXT, is_proven BOOLEAN DEFAULT 0 NOT NULL, size BIGINT, matches BIGINT, PRIMARY KEY (topic, "key") );

CREATE TABLE documents ( topic INTEGER NOT NULL, "key" TEXT NOT NULL, url TEXT NOT NULL, site TEXT NOT NULL, file_type TEXT NOT NULL, title TEXT NOT NULL, via TEXT NOT NULL, PRIMARY KEY (topic, "key") );

CREATE TABLE queries ( topic INTEGER NOT NULL, form TEXT NOT NULL, "key" TEXT NOT NULL, listing JSON NOT NULL, harvest INTEGER DEFAULT '0' NOT NULL, PRIMARY KEY (topic, form, "key") );

CREATE TABLE records ( number INTEGER NOT NULL, topic INTEGER NOT NULL, "key" TEXT NOT NULL, form TEXT NOT NULL, site TEXT NOT NULL, score DOUBLE NOT NULL, fetched_at DOUBLE NOT NULL, is_whole BOOLEAN NOT NULL, url TEXT NOT NULL, "query" TEXT NOT NULL, title TEXT NOT NULL, text TEXT NOT NULL, data JSON NOT NULL, is_processed BOOLEAN DEFAULT 1 NOT NULL, first_seen DOUBLE DEFAULT '0' NOT NULL, retired BOOLEAN DEFAULT 0 NOT NULL, changed_at DOUBLE, withdrawn_at DOUBLE, source TEXT, own_key TEXT, fingerprint TEXT, harvest INTEGER, common JSON DEFAULT '{}' NOT NULL, PRIMARY KEY (number) );

CREATE TABLE searches ( text TEXT NOT NULL, at DOUBLE NOT NULL, is_owners BOOLEAN DEFAULT 0 NOT NULL, PRIMARY KEY (text) );

CREATE VIRTUAL TABLE pages_index USING fts5(title, text, content=pages, content_rowid=number, tokenize='porter unicode61 remove_diacritics 2');

CREATE TRIGGER pages_added AFTER INSERT ON pages BEGIN INSERT INTO pages_index(rowid, title, text) VALUES (new.number, new.title, new.text); END;

CREATE TRIGGER pages_dropped AFTER DELETE ON pages BEGIN INSERT INTO pages_index(pages_index, rowid, title, text) VALUES ('delete', old.number, old.title, old.text); END;

CREATE TRIGGER pages_changed AFTER UPDATE OF title, text ON pages WHEN old.title != new.title OR old.text != new.text BEGIN INSERT INTO pages_index(pages_index, rowid, title, text) VALUES ('delete', old.number, old.title, old.text); INSERT INTO pages_index(rowid, title, text) VALUES (new.number, new.title, new.text); END;

CREATE VIRTUAL TABLE records_index USING fts5(title, text, content=records, content_rowid=number, tokenize='porter unicode61 remove_diacritics 2');

CREATE TRIGGER records_added AFTER INSERT ON records BEGIN INSERT INTO records_index(rowid, title, text) VALUES (new.number, new.title, new.text); END;

CREATE TRIGGER records_dropped AFTER DELETE ON records BEGIN INSERT INTO records_index(records_index, rowid, title, text) VALUES ('delete', old.number, old.title, old.text); END;

CREATE TRIGGER records_changed AFTER UPDATE OF title, text ON records WHEN old.title != new.title OR old.text != new.text BEGIN INSERT INTO records_index(records_index, rowid, title, text) VALUES ('delete', old.number, old.title, old.text); INSERT INTO records_index(rowid, title, text) VALUES (new.number, new.title, new.text); END;

CREATE TABLE snapshots ( chain INTEGER NOT NULL, topic INTEGER NOT NULL, signature TEXT NOT NULL, state BLOB NOT NULL, PRIMARY KEY (chain) );

CREATE TABLE probes ( topic INTEGER NOT NULL, form TEXT NOT NULL, "key" TEXT NOT NULL, "query" TEXT NOT NULL, url TEXT NOT NULL, content_type TEXT NOT NULL, body BLOB NOT NULL, fetched_at DOUBLE NOT NULL, PRIMARY KEY (topic, form, "key") );

CREATE TABLE trusted_sites ( topic INTEGER NOT NULL, site TEXT NOT NULL, PRIMARY KEY (topic, site) );

CREATE TABLE paces ( slot TEXT NOT NULL, next_at DOUBLE NOT NULL, PRIMARY KEY (slot) );

CREATE TABLE conventions ( topic INTEGER NOT NULL, source TEXT NOT NULL, site TEXT NOT NULL, votes JSON NOT NULL, declared JSON, is_applied BOOLEAN NOT NULL, PRIMARY KEY (topic, source) );

CREATE TABLE downloads ( topic INTEGER NOT NULL, "key" TEXT NOT NULL, site TEXT NOT NULL, path TEXT NOT NULL, size BIGINT NOT NULL, checksum TEXT NOT NULL, PRIMARY KEY (topic, "key") );

CREATE TABLE holdings ( topic INTEGER NOT NULL, form TEXT NOT NULL, site TEXT NOT NULL, records BIGINT NOT NULL, live BIGINT NOT NULL, retired BIGINT NOT NULL, revision BIGINT NOT NULL, first_seen DOUBLE, changed_at DOUBLE, harvested_at DOUBLE, PRIMARY KEY (topic, form) );

CREATE TABLE copies ( topic INTEGER NOT NULL, mark TEXT NOT NULL, things JSON NOT NULL, PRIMARY KEY (topic) );

CREATE TABLE feed_records ( record BIGINT NOT NULL, chain INTEGER NOT NULL, PRIMARY KEY (record, chain) ) WITHOUT ROWID;

CREATE TRIGGER holdings_added AFTER INSERT ON records BEGIN INSERT INTO holdings (topic, form, site, records, live, retired, first_seen, changed_at, harvested_at, revision) VALUES (new.topic, new.form, new.site, true, new.withdrawn_at IS NULL, new.withdrawn_at IS NULL AND new.retired, new.first_seen, new.changed_at, new.fetched_at, 1) ON CONFLICT (topic, form) DO UPDATE SET records = holdings.records + excluded.records, live = holdings.live + excluded.live, retired = holdings.retired + excluded.retired, revision = holdings.revision + excluded.revision, first_seen = CASE WHEN holdings.records = 0 OR holdings.first_seen IS NULL OR excluded.first_seen < holdings.first_seen THEN excluded.first_seen ELSE holdings.first_seen END, changed_at = CASE WHEN holdings.records = 0 OR holdings.changed_at IS NULL OR excluded.changed_at > holdings.changed_at THEN excluded.changed_at ELSE holdings.changed_at END, harvested_at = CASE WHEN holdings.records = 0 OR holdings.harvested_at IS NULL OR excluded.harvested_at > holdings.harvested_at THEN excluded.harvested_at ELSE holdings.harvested_at END; END;

CREATE TRIGGER holdings_dropped AFTER DELETE ON records BEGIN UPDATE holdings SET records = records - (true), live = live - (old.withdrawn_at IS NULL), retired = retired - (old.withdrawn_at IS NULL AND old.retired), revision = revision + 1 WHERE topic = old.topic AND form = old.form; DELETE FROM feed_records WHERE record = old.number; END;

CREATE TRIGGER holdings_changed AFTER UPDATE OF form, withdrawn_at, retired, changed_at, fetched_at, url, title, text, data, common ON records BEGIN UPDATE holdings SET records = records - (true), live = live - (old.withdrawn_at IS NULL), retired = retired - (old.withdrawn_at IS NULL AND old.retired), revision = revision + 1 WHERE topic = old.topic AND form = old.form; INSERT INTO holdings (topic, form, site, records, live, retired, first_seen, changed_at, harvested_at, revision) VALUES (new.topic, new.form, new.site, true, new.withdrawn_at IS NULL, new.withdrawn_at IS NULL AND new.retired, new.first_seen, new.changed_at, new.fetched_at, 1) ON CONFLICT (topic, form) DO UPDATE SET records = holdings.records + excluded.records, live = holdings.live + excluded.live, retired = holdings.retired + excluded.retired, revision = holdings.revision + excluded.revision, first_seen = CASE WHEN holdings.records = 0 OR holdings.first_seen IS NULL OR excluded.first_seen < holdings.first_seen THEN excluded.first_seen ELSE holdings.first_seen END, changed_at = CASE WHEN holdings.records = 0 OR holdings.changed_at IS NULL OR excluded.changed_at > holdings.changed_at THEN excluded.changed_at ELSE holdings.changed_at END, harvested_at = CASE WHEN holdings.records = 0 OR holdings.harvested_at IS NULL OR excluded.harvested_at > holdings.harvested_at THEN excluded.harvested_at ELSE holdings.harvested_at END; END;

CREATE INDEX pages_by_count ON pages (topic, listed, similarity_count);

CREATE UNIQUE INDEX pages_by_key ON pages (topic, "key");

CREATE INDEX pages_by_score ON pages (topic, listed, score);

CREATE INDEX pages_by_site ON pages (topic, site, state);

CREATE INDEX forms_by_site ON forms (topic, site);

CREATE UNIQUE INDEX records_by_key ON records (topic, "key");

CREATE INDEX records_in_order ON records (topic, number);

CREATE INDEX records_by_form ON records (topic, form, number);

INSERT INTO smartcrawler_version VALUES ('0013')
