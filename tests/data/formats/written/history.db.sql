BEGIN TRANSACTION;
CREATE TABLE history (
                        id           TEXT PRIMARY KEY,
                        memory_id    TEXT,
                        old_memory   TEXT,
                        new_memory   TEXT,
                        event        TEXT,
                        created_at   DATETIME,
                        updated_at   DATETIME,
                        is_deleted   INTEGER,
                        actor_id     TEXT,
                        role         TEXT
                    );
INSERT INTO "history" VALUES('ec0491b5-cd83-44fb-a3e9-a76ef6ffe5d2','5cbbcc4a-0c9e-4077-a53f-3aa33d1213eb',NULL,'Stores readings as CSV','ADD','2027-01-02T11:11:23.265767+00:00','2027-01-02T11:11:23.265767+00:00',0,NULL,'user');
INSERT INTO "history" VALUES('1d28aec6-da3d-4cf7-bb2a-d3c2c81838e1','0cb1b356-248e-4234-b461-055445734e98',NULL,'Locker word is marmalade','ADD','2027-01-02T11:11:23.269047+00:00','2027-01-02T11:11:23.269047+00:00',0,NULL,'user');
INSERT INTO "history" VALUES('dbde8b27-16e4-4e7b-a183-24716deaaa7b','af5a4002-af4d-4d14-b996-fe9e5ae92e11',NULL,'潮高以米为单位','ADD','2027-01-02T11:11:23.270749+00:00','2027-01-02T11:11:23.270749+00:00',0,NULL,'user');
INSERT INTO "history" VALUES('2cca0354-0275-4087-a619-ae3d57726050','ba86f2fa-30d8-4842-b0c5-db1ea84adeb8',NULL,'The jetty is shut','ADD','2027-01-02T11:11:23.272408+00:00','2027-01-02T11:11:23.272408+00:00',0,NULL,'user');
INSERT INTO "history" VALUES('fc9b8ba6-d43a-43fb-8430-444aafd72504','061ce672-7487-446b-a97a-3e5ea796fd57',NULL,'Likes rooibos','ADD','2027-01-02T11:11:23.274214+00:00','2027-01-02T11:11:23.274214+00:00',0,NULL,'user');
INSERT INTO "history" VALUES('7a25bb89-1ab6-4a4d-a196-e2ba19096e35','5cbbcc4a-0c9e-4077-a53f-3aa33d1213eb','Stores readings as CSV','Stores readings as Parquet','UPDATE','2027-01-02T11:11:23.265767+00:00','2027-01-02T11:11:23.275790+00:00',0,NULL,'user');
INSERT INTO "history" VALUES('3b9c2fa4-c8b2-46c3-860c-a83269d95791','0cb1b356-248e-4234-b461-055445734e98','Locker word is marmalade',NULL,'DELETE','2027-01-02T11:11:23.269047+00:00','2027-01-02T11:11:23.277475+00:00',1,NULL,'user');
CREATE TABLE messages (
                        id TEXT PRIMARY KEY,
                        session_scope TEXT,
                        role TEXT,
                        content TEXT,
                        name TEXT,
                        created_at DATETIME
                    );
INSERT INTO "messages" VALUES('9a3a16bd-4731-4c80-ae46-ff12818ea694','user_id=ana','user','Use Parquet.',NULL,'2027-01-02T11:11:23.278758+00:00');
COMMIT;
