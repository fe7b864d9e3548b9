-- A dump of what commit 94bb8cf wrote for docs/ and a second folder, stick/. Item 1 has since left the feed.
-- export.json is what that commit read back from it.
PRAGMA page_size = 16384;
PRAGMA journal_mode = wal;
PRAGMA application_id = 1196576324;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE documents (
    id INTEGER PRIMARY KEY,
    part INTEGER NOT NULL,
    passage_count INTEGER NOT NULL,
    doc_id TEXT NOT NULL,     -- '' stands for the source's path
    title TEXT NOT NULL,
    date TEXT NOT NULL,       -- YYYY-MM-DD, YYYY-MM, YYYY or ''
    url TEXT NOT NULL
);
INSERT INTO "documents" VALUES(2,1,2,'','Tide mill','','');
INSERT INTO "documents" VALUES(5,4,1,'1','Flood','2026-11-03','');
INSERT INTO "documents" VALUES(7,6,1,'','staff','','');
INSERT INTO "documents" VALUES(9,8,2,'','stock','','');
INSERT INTO "documents" VALUES(12,11,1,'','deeds','','');
INSERT INTO "documents" VALUES(14,13,1,'2','Stones','2026-11-03','');
CREATE TABLE parts (          -- what is replaced as a whole: a file's content, or one feed item
    id INTEGER PRIMARY KEY,
    last_id INTEGER NOT NULL,
    source INTEGER NOT NULL,
    key TEXT NOT NULL,        -- the feed item's identity, else ''
    stamp TEXT NOT NULL,      -- opaque; while it matches, a feed item's link is not fetched again
    digest TEXT NOT NULL,     -- of the documents and passages
    document_count INTEGER NOT NULL,
    undated_count INTEGER NOT NULL,
    UNIQUE (source, key)
);
INSERT INTO "parts" VALUES(1,3,1,'','','04ac72512733fc116bd03fdb7e0c3f868becee94934681fbe5b56305715bc6e4',1,1);
INSERT INTO "parts" VALUES(4,5,2,'1','a9de20d7a4a06cb310bb5034ca5dddd93344eb8050d9b2bcf679e8cc352200cc','ee4a04fd7c2f11b6890689b3d6f084485a8b4f2fb33ccf7f38267543d94bc856',1,0);
INSERT INTO "parts" VALUES(6,7,3,'','','663740aef9a117f7c7cfb06c31f95c2c2957687b6fe9abfa78e6a5ce0ca4bc1f',1,1);
INSERT INTO "parts" VALUES(8,10,4,'','','a8904f07b6333b7e08f77df0377fb62ac215b9e85b0f746423a743e7ab440f13',1,1);
INSERT INTO "parts" VALUES(11,12,5,'','','394214dbaa712a8bc3c68ee66ddd060f67873d18e87a346b96a09a6b48f1bfab',1,1);
INSERT INTO "parts" VALUES(13,14,2,'2','c599182f0dddedd2a06435a5ef2393af67b454484bb3b397c7173d8861467266','185f21fbf1a6c9cf8f4056102bd0e55e7d6e8d4bfb411eb42584130bb1aca2a6',1,0);
CREATE TABLE passages (
    id INTEGER PRIMARY KEY,
    document INTEGER NOT NULL,
    text TEXT NOT NULL,
    location TEXT NOT NULL,
    heading TEXT NOT NULL,
    first_line INTEGER NOT NULL  -- 0 unless the text keeps the file's lines
);
INSERT INTO "passages" VALUES(2,2,'The mill grinds on the ebb tide.','','Tide mill',3);
INSERT INTO "passages" VALUES(3,2,'Do this in order:

1. Lift the pawl.
2. Turn the wheel twice.','','Tide mill > Opening the sluice',7);
INSERT INTO "passages" VALUES(5,5,'The cellar flooded on Monday.','','',0);
INSERT INTO "passages" VALUES(7,7,'The miller is Oda Brandt.','','',1);
INSERT INTO "passages" VALUES(9,9,'Flour: Rye; Sacks: 12.','line 2','',0);
INSERT INTO "passages" VALUES(10,9,'Flour: Spelt; Sacks: 30.','line 3','',0);
INSERT INTO "passages" VALUES(12,12,'The pond was bought in 1791.','','',1);
INSERT INTO "passages" VALUES(14,14,'New millstones arrived.','','',0);
CREATE TABLE roots (          -- what the user asked to ingest
    path TEXT PRIMARY KEY,    -- absolute path or URL
    options TEXT NOT NULL     -- JSON object
);
INSERT INTO "roots" VALUES('/tmp/library/docs','{"date_order":"dmy"}');
INSERT INTO "roots" VALUES('/tmp/library/stick','{"date_order":"dmy"}');
CREATE TABLE sources (        -- a file or URL
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,       -- as shown in citations
    options TEXT NOT NULL,    -- JSON object
    stamp TEXT NOT NULL,      -- opaque; while it matches, the source is not opened
    digest TEXT NOT NULL,     -- opaque; while it matches, the source is not parsed
    notes TEXT NOT NULL       -- JSON object: what went wrong in reading it
);
INSERT INTO "sources" VALUES(1,'/tmp/library/docs/mill.md','docs/mill.md','{"date_order":"dmy"}','','2 8a7211e48294996c5a9d84228b7e0146dd962706638597a21496f5d4c7ea9d86','{}');
INSERT INTO "sources" VALUES(2,'/tmp/library/docs/news.rss','docs/news.rss','{"date_order":"dmy"}','','2 13dedc60e1fbd913ab35b34e5817edc394b267385791db98ca230ebd7bc8eead','{}');
INSERT INTO "sources" VALUES(3,'/tmp/library/docs/staff.txt','docs/staff.txt','{"date_order":"dmy"}','','2 984fc9ab75f9bd1905e00eaea775101e2025b1fbc4d004df832cae6be7a8d6a3','{}');
INSERT INTO "sources" VALUES(4,'/tmp/library/docs/stock.csv','docs/stock.csv','{"date_order":"dmy"}','','2 1a95df70299472c035a1527fefeffab45d6247d3e268e78d741ee3b125baae7d','{}');
INSERT INTO "sources" VALUES(5,'/tmp/library/stick/deeds.txt','stick/deeds.txt','{"date_order":"dmy"}','','2 6eae8923b61eed643c71d0553c404cc2a46106da63db04c33d8c87b10afe7946','{}');
CREATE TABLE state (          -- one row
    next_id INTEGER NOT NULL,
    revision TEXT NOT NULL    -- random, renewed whenever passages change; the index names the one it holds
);
INSERT INTO "state" VALUES(15,'a84ad5404df07fd98558b615');
COMMIT;
