BEGIN TRANSACTION;
CREATE TABLE activity (
        id INTEGER PRIMARY KEY,
        at REAL NOT NULL,
        action TEXT NOT NULL,
        message TEXT NOT NULL,
        automatic INTEGER NOT NULL
    );
INSERT INTO "activity" VALUES(1,1.79826110621012091633e+09,'synced','Read 24 typed turns in 12 sessions.',0);
INSERT INTO "activity" VALUES(2,1.79826110637728929517e+09,'drafted','Recommendation 753c968859 was drafted.',0);
INSERT INTO "activity" VALUES(3,1.79826110638241648672e+09,'drafted','Recommendation d023f268e5 was drafted.',0);
INSERT INTO "activity" VALUES(4,1.79826110641932320594e+09,'drafted','Recommendation 682a081065 was drafted.',0);
INSERT INTO "activity" VALUES(5,1.79826110642434310914e+09,'drafted','Recommendation b737112923 was drafted.',0);
INSERT INTO "activity" VALUES(6,1.79826110793757772444e+09,'applied','Recommendation b737112923 was applied.',0);
INSERT INTO "activity" VALUES(7,1.79826110922227334976e+09,'applied','Recommendation 682a081065 was applied.',0);
INSERT INTO "activity" VALUES(8,1.79826110987399721144e+09,'rejected','Recommendation d023f268e5 was rejected.',0);
INSERT INTO "activity" VALUES(9,1.79826111035318613046e+09,'off','Automatic recommendations were turned Off.',0);
CREATE TABLE blind_periods (project TEXT REFERENCES projects, began REAL NOT NULL, ended REAL);
INSERT INTO "blind_periods" VALUES(NULL,1.79826111035316562646e+09,NULL);
CREATE TABLE cursors (
        turn INTEGER PRIMARY KEY,
        project TEXT NOT NULL REFERENCES projects,
        at REAL NOT NULL,
        headless INTEGER NOT NULL,
        reader INTEGER NOT NULL
    );
INSERT INTO "cursors" VALUES(-7337360851358530001,'76a3d256ff',1797404365.0,0,1);
INSERT INTO "cursors" VALUES(-7288210820175197177,'76a3d256ff',1797407905.0,0,1);
INSERT INTO "cursors" VALUES(-7174728027669698065,'76a3d256ff',1797411565.0,0,1);
INSERT INTO "cursors" VALUES(-6987686431679607639,'76a3d256ff',1797411505.0,0,1);
INSERT INTO "cursors" VALUES(-3762645953597253731,'76a3d256ff',1797415165.0,0,1);
INSERT INTO "cursors" VALUES(-3085370349781531038,'76a3d256ff',1797433165.0,0,1);
INSERT INTO "cursors" VALUES(-2869876789125379095,'76a3d256ff',1797436765.0,0,1);
INSERT INTO "cursors" VALUES(-2782019893334408469,'76a3d256ff',1797404305.0,0,1);
INSERT INTO "cursors" VALUES(-2131598177540155052,'76a3d256ff',1797422365.0,0,1);
INSERT INTO "cursors" VALUES(-2105421500937327365,'76a3d256ff',1797407965.0,0,1);
INSERT INTO "cursors" VALUES(-1062070418768405946,'76a3d256ff',1797397105.0,0,1);
INSERT INTO "cursors" VALUES(-69655005916860320,'76a3d256ff',1797397165.0,0,1);
INSERT INTO "cursors" VALUES(-24670604100252844,'76a3d256ff',1797415105.0,0,1);
INSERT INTO "cursors" VALUES(951389390693108373,'76a3d256ff',1797425965.0,0,1);
INSERT INTO "cursors" VALUES(1484969115682188811,'76a3d256ff',1797433105.0,0,1);
INSERT INTO "cursors" VALUES(3014291546509972938,'76a3d256ff',1797429565.0,0,1);
INSERT INTO "cursors" VALUES(3046779925157538542,'76a3d256ff',1797429505.0,0,1);
INSERT INTO "cursors" VALUES(3159794355445962991,'76a3d256ff',1797400705.0,0,1);
INSERT INTO "cursors" VALUES(5111175607315215839,'76a3d256ff',1797418765.0,0,1);
INSERT INTO "cursors" VALUES(5578442921323033158,'76a3d256ff',1797425905.0,0,1);
INSERT INTO "cursors" VALUES(5854651778713184853,'76a3d256ff',1797418705.0,0,1);
INSERT INTO "cursors" VALUES(6040632844740865196,'76a3d256ff',1797400765.0,0,1);
INSERT INTO "cursors" VALUES(6102138888221292685,'76a3d256ff',1797436705.0,0,1);
INSERT INTO "cursors" VALUES(9047246176982893053,'76a3d256ff',1797422305.0,0,1);
CREATE TABLE exposed_cases (key TEXT PRIMARY KEY, project TEXT);
CREATE TABLE folders (path TEXT PRIMARY KEY, project TEXT NOT NULL REFERENCES projects);
INSERT INTO "folders" VALUES('{HOME}/code/shop','76a3d256ff');
CREATE TABLE global_lessons (
        id TEXT PRIMARY KEY,
        kind TEXT NOT NULL,
        title TEXT NOT NULL,
        author TEXT NOT NULL,
        global_target INTEGER NOT NULL
    );
CREATE TABLE holds (
        lesson TEXT PRIMARY KEY,
        cause TEXT NOT NULL,
        reason TEXT NOT NULL,
        until_support INTEGER NOT NULL
    );
INSERT INTO "holds" VALUES('8554bd4b03','rejected','We are moving back.',6);
CREATE TABLE ledger_drafts (
        path TEXT PRIMARY KEY,
        project TEXT NOT NULL REFERENCES projects,
        lesson TEXT NOT NULL,
        recommendation TEXT NOT NULL,
        hash TEXT NOT NULL,
        generated INTEGER NOT NULL
    );
CREATE TABLE ledger_lines (
        id INTEGER PRIMARY KEY,
        project TEXT NOT NULL REFERENCES projects,
        at REAL NOT NULL,
        counts INTEGER NOT NULL
    );
CREATE TABLE ledgers (root TEXT PRIMARY KEY, project TEXT NOT NULL REFERENCES projects, looked REAL NOT NULL);
INSERT INTO "ledgers" VALUES('{HOME}/code/shop','76a3d256ff',1.79826111035311245918e+09);
CREATE TABLE lessons (
        id TEXT PRIMARY KEY,
        project TEXT NOT NULL REFERENCES projects,
        kind TEXT NOT NULL,
        title TEXT NOT NULL,
        subject TEXT NOT NULL,
        author TEXT NOT NULL,
        local INTEGER NOT NULL,
        worth_once INTEGER NOT NULL,
        global_lesson TEXT REFERENCES global_lessons ON DELETE SET NULL,
        topic TEXT NOT NULL,
        same_as TEXT REFERENCES lessons ON DELETE SET NULL
    );
INSERT INTO "lessons" VALUES('204015a60c','76a3d256ff','correction','Use pnpm, not npm.','','offline',0,0,NULL,'',NULL);
INSERT INTO "lessons" VALUES('04f1c8c84d','76a3d256ff','correction','Never commit to main.','','offline',0,0,NULL,'',NULL);
INSERT INTO "lessons" VALUES('8554bd4b03','76a3d256ff','correction','Don''t use jest, use vitest.','','offline',0,0,NULL,'',NULL);
INSERT INTO "lessons" VALUES('4aeb5a7e86','76a3d256ff','correction','Always use tabs, not spaces.','','offline',0,0,NULL,'',NULL);
CREATE TABLE observations (
        id TEXT PRIMARY KEY,
        project TEXT NOT NULL REFERENCES projects,
        lesson TEXT REFERENCES lessons ON DELETE SET NULL,
        kind TEXT NOT NULL,
        origin INTEGER NOT NULL,
        host TEXT NOT NULL,
        session TEXT NOT NULL,
        at REAL NOT NULL,
        headless INTEGER NOT NULL,
        excerpt TEXT NOT NULL,
        commands TEXT NOT NULL,
        skills TEXT NOT NULL,
        recorded REAL NOT NULL,
        echo INTEGER NOT NULL
    );
INSERT INTO "observations" VALUES('ee21b551f2','76a3d256ff','204015a60c','correction',-69655005916860320,'claude','session-0',1797397165.0,0,'No, use pnpm, not npm.','[]','[]',1.79826110622670555117e+09,0);
INSERT INTO "observations" VALUES('304711b842','76a3d256ff','204015a60c','correction',6040632844740865196,'claude','session-1',1797400765.0,0,'No, use pnpm, not npm.','[]','[]',1.79826110622832489012e+09,0);
INSERT INTO "observations" VALUES('7cc6506ea4','76a3d256ff','204015a60c','correction',-7337360851358530001,'claude','session-2',1797404365.0,0,'No, use pnpm, not npm.','[]','[]',1.79826110622886037827e+09,0);
INSERT INTO "observations" VALUES('1a6b33a761','76a3d256ff','04f1c8c84d','correction',-2105421500937327365,'claude','session-3',1797407965.0,0,'Never commit to main.','[]','[]',1.79826110622940611837e+09,0);
INSERT INTO "observations" VALUES('c8216eddf7','76a3d256ff','04f1c8c84d','correction',-7174728027669698065,'claude','session-4',1797411565.0,0,'Never commit to main.','[]','[]',1.79826110622977399823e+09,0);
INSERT INTO "observations" VALUES('78500edb6e','76a3d256ff','04f1c8c84d','correction',-3762645953597253731,'claude','session-5',1797415165.0,0,'Never commit to main.','[]','[]',1.7982611062301237583e+09,0);
INSERT INTO "observations" VALUES('aca1a1d214','76a3d256ff','8554bd4b03','correction',5111175607315215839,'claude','session-6',1797418765.0,0,'Don''t use jest, use vitest.','[]','[]',1.79826110623058748249e+09,0);
INSERT INTO "observations" VALUES('19e3541d0c','76a3d256ff','8554bd4b03','correction',-2131598177540155052,'claude','session-7',1797422365.0,0,'Don''t use jest, use vitest.','[]','[]',1.79826110623118090624e+09,0);
INSERT INTO "observations" VALUES('ce94a2b12d','76a3d256ff','8554bd4b03','correction',951389390693108373,'claude','session-8',1797425965.0,0,'Don''t use jest, use vitest.','[]','[]',1.79826110623172378535e+09,0);
INSERT INTO "observations" VALUES('945dd28587','76a3d256ff','4aeb5a7e86','correction',3014291546509972938,'claude','session-9',1797429565.0,0,'Always use tabs, not spaces.','[]','[]',1.79826110623229384419e+09,0);
INSERT INTO "observations" VALUES('1fe3b71f5e','76a3d256ff','4aeb5a7e86','correction',-3085370349781531038,'claude','session-10',1797433165.0,0,'Always use tabs, not spaces.','[]','[]',1.79826110623273110393e+09,0);
INSERT INTO "observations" VALUES('62c24acd31','76a3d256ff','4aeb5a7e86','correction',-2869876789125379095,'claude','session-11',1797436765.0,0,'Always use tabs, not spaces.','[]','[]',1.79826110623313975339e+09,0);
CREATE TABLE opposites (
        lesson TEXT NOT NULL REFERENCES lessons ON DELETE CASCADE,
        other TEXT NOT NULL REFERENCES lessons ON DELETE CASCADE,
        PRIMARY KEY (lesson, other)
    );
CREATE TABLE project_sources (
        project TEXT NOT NULL REFERENCES projects,
        source INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
        latest REAL NOT NULL,
        changed INTEGER NOT NULL,
        PRIMARY KEY (project, source)
    );
INSERT INTO "project_sources" VALUES('76a3d256ff',1,1797397165.0,0);
INSERT INTO "project_sources" VALUES('76a3d256ff',2,1797400765.0,0);
INSERT INTO "project_sources" VALUES('76a3d256ff',3,1797404365.0,0);
INSERT INTO "project_sources" VALUES('76a3d256ff',4,1797407965.0,0);
INSERT INTO "project_sources" VALUES('76a3d256ff',5,1797411565.0,0);
INSERT INTO "project_sources" VALUES('76a3d256ff',6,1797415165.0,0);
INSERT INTO "project_sources" VALUES('76a3d256ff',7,1797418765.0,0);
INSERT INTO "project_sources" VALUES('76a3d256ff',8,1797422365.0,0);
INSERT INTO "project_sources" VALUES('76a3d256ff',9,1797425965.0,0);
INSERT INTO "project_sources" VALUES('76a3d256ff',10,1797429565.0,0);
INSERT INTO "project_sources" VALUES('76a3d256ff',11,1797433165.0,0);
INSERT INTO "project_sources" VALUES('76a3d256ff',12,1797436765.0,0);
CREATE TABLE projects (
        id TEXT PRIMARY KEY,
        identity TEXT NOT NULL UNIQUE,
        root TEXT NOT NULL,
        purged_at REAL NOT NULL DEFAULT 0
    );
INSERT INTO "projects" VALUES('76a3d256ff','08dfd708633a443b5f89fc4c3d0225e86a6bf1fbd3a3dde4d31ac45f0db59616','{HOME}/code/shop',0.0);
CREATE TABLE receipts (
        turn INTEGER PRIMARY KEY REFERENCES cursors ON DELETE CASCADE,
        host TEXT NOT NULL,
        session TEXT NOT NULL,
        position INTEGER NOT NULL,
        skills TEXT NOT NULL,
        calls INTEGER NOT NULL,
        failures INTEGER NOT NULL,
        recorded REAL NOT NULL
    );
INSERT INTO "receipts" VALUES(-7337360851358530001,'claude','session-2',2,'[]',0,0,1.79826110620171332357e+09);
INSERT INTO "receipts" VALUES(-7288210820175197177,'claude','session-3',1,'[]',0,0,1.7982611062027170658e+09);
INSERT INTO "receipts" VALUES(-7174728027669698065,'claude','session-4',2,'[]',0,0,1.79826110620352816581e+09);
INSERT INTO "receipts" VALUES(-6987686431679607639,'claude','session-4',1,'[]',0,0,1.79826110620351338389e+09);
INSERT INTO "receipts" VALUES(-3762645953597253731,'claude','session-5',2,'[]',0,0,1.79826110620469641681e+09);
INSERT INTO "receipts" VALUES(-3085370349781531038,'claude','session-10',2,'[]',0,0,1798261106.20867);
INSERT INTO "receipts" VALUES(-2869876789125379095,'claude','session-11',2,'[]',0,0,1.79826110620962715145e+09);
INSERT INTO "receipts" VALUES(-2782019893334408469,'claude','session-2',1,'[]',0,0,1.79826110620169758802e+09);
INSERT INTO "receipts" VALUES(-2131598177540155052,'claude','session-7',2,'[]',0,0,1.79826110620639157289e+09);
INSERT INTO "receipts" VALUES(-2105421500937327365,'claude','session-3',2,'[]',0,0,1.7982611062027347088e+09);
INSERT INTO "receipts" VALUES(-1062070418768405946,'claude','session-0',1,'[]',0,0,1.79826110619931936267e+09);
INSERT INTO "receipts" VALUES(-69655005916860320,'claude','session-0',2,'[]',0,0,1.79826110619935274122e+09);
INSERT INTO "receipts" VALUES(-24670604100252844,'claude','session-5',1,'[]',0,0,1.79826110620468258859e+09);
INSERT INTO "receipts" VALUES(951389390693108373,'claude','session-8',2,'[]',0,0,1.79826110620719766615e+09);
INSERT INTO "receipts" VALUES(1484969115682188811,'claude','session-10',1,'[]',0,0,1.79826110620865798001e+09);
INSERT INTO "receipts" VALUES(3014291546509972938,'claude','session-9',2,'[]',0,0,1.79826110620793700213e+09);
INSERT INTO "receipts" VALUES(3046779925157538542,'claude','session-9',1,'[]',0,0,1.79826110620792579651e+09);
INSERT INTO "receipts" VALUES(3159794355445962991,'claude','session-1',1,'[]',0,0,1.79826110620082402222e+09);
INSERT INTO "receipts" VALUES(5111175607315215839,'claude','session-6',2,'[]',0,0,1.79826110620569157598e+09);
INSERT INTO "receipts" VALUES(5578442921323033158,'claude','session-8',1,'[]',0,0,1.79826110620718598366e+09);
INSERT INTO "receipts" VALUES(5854651778713184853,'claude','session-6',1,'[]',0,0,1.79826110620567917825e+09);
INSERT INTO "receipts" VALUES(6040632844740865196,'claude','session-1',2,'[]',0,0,1.79826110620083856584e+09);
INSERT INTO "receipts" VALUES(6102138888221292685,'claude','session-11',1,'[]',0,0,1.79826110620961475373e+09);
INSERT INTO "receipts" VALUES(9047246176982893053,'claude','session-7',1,'[]',0,0,1.79826110620637917517e+09);
CREATE TABLE recommendations (
        id TEXT PRIMARY KEY,
        lesson TEXT NOT NULL,
        project TEXT REFERENCES projects,
        state TEXT NOT NULL,
        draft TEXT NOT NULL,
        target TEXT,
        original BLOB,
        content BLOB NOT NULL,
        links TEXT NOT NULL,
        made_folders TEXT NOT NULL,
        companions TEXT NOT NULL,
        verdict TEXT NOT NULL,
        proofs TEXT NOT NULL,
        support INTEGER NOT NULL,
        requested INTEGER NOT NULL,
        seen_once INTEGER NOT NULL,
        version INTEGER NOT NULL,
        nonce TEXT NOT NULL,
        reason TEXT NOT NULL,
        snoozed_until REAL NOT NULL,
        created REAL NOT NULL,
        updated REAL NOT NULL
    );
INSERT INTO "recommendations" VALUES('753c968859','4aeb5a7e86','76a3d256ff','pending','{"title":"Always use tabs, not spaces.","form":"skill","name":"learned-writing-code","description":"This project''s rules for writing code (tabs, spaces). Use when writing or editing code.","lines":["Always use tabs, not spaces."],"author":"offline","why":"","heading":null,"replaces":"","triggers":"","ordered":false,"existing":false,"critic":"","scope":"","file":null}','{HOME}/code/shop/.claude/skills/learned-writing-code/SKILL.md',NULL,X'2D2D2D0A6E616D653A206C6561726E65642D77726974696E672D636F64650A6465736372697074696F6E3A20546869732070726F6A65637427732072756C657320666F722077726974696E6720636F64652028746162732C20737061636573292E20557365207768656E2077726974696E67206F722065646974696E6720636F64652E0A2D2D2D0A0A232057726974696E6720636F64650A0A2D20416C776179732075736520746162732C206E6F74207370616365732E0A','[]','[]','[]','untested','[]',3,0,0,1,'d5f9d7fc460b1f26e47ec488776691a9','',0.0,1.79826110637691473958e+09,1.79826110637694573397e+09);
INSERT INTO "recommendations" VALUES('d023f268e5','8554bd4b03','76a3d256ff','rejected','{"title":"Don''t use jest, use vitest.","form":"skill","name":"learned-testing","description":"This project''s rules for testing (jest, vitest). Use when writing, changing or running tests.","lines":["Don''t use jest, use vitest."],"author":"offline","why":"","heading":null,"replaces":"","triggers":"","ordered":false,"existing":false,"critic":"","scope":"","file":null}','{HOME}/code/shop/.claude/skills/learned-testing/SKILL.md',NULL,X'2D2D2D0A6E616D653A206C6561726E65642D74657374696E670A6465736372697074696F6E3A20546869732070726F6A65637427732072756C657320666F722074657374696E6720286A6573742C20766974657374292E20557365207768656E2077726974696E672C206368616E67696E67206F722072756E6E696E672074657374732E0A2D2D2D0A0A232054657374696E670A0A2D20446F6E277420757365206A6573742C20757365207669746573742E0A','[]','[]','[]','untested','[]',3,0,0,2,'8e519dd7096f9a0f0aacb91383a2b9c1','We are moving back.',0.0,1.7982611063823251724e+09,1.79826110987404799461e+09);
INSERT INTO "recommendations" VALUES('682a081065','04f1c8c84d','76a3d256ff','applied','{"title":"Never commit to main.","form":"skill","name":"git-commits","description":"This project''s rules for git commits. Use when committing, branching, pushing or opening a pull request.","lines":["Never commit to main."],"author":"offline","why":"","heading":"Rules","replaces":"","triggers":"","ordered":false,"existing":true,"critic":"","scope":"","file":null}','{HOME}/code/shop/.claude/skills/git-commits/SKILL.md',X'2D2D2D0A6E616D653A206769742D636F6D6D6974730A6465736372697074696F6E3A2052756C657320666F7220636F6D6D6974732E20557365207768656E20636F6D6D697474696E672E0A2D2D2D0A0A23204E6F7465730A0A536F6D6520746578742E0A',X'2D2D2D0A6E616D653A206769742D636F6D6D6974730A6465736372697074696F6E3A2052756C657320666F7220636F6D6D6974732E20557365207768656E20636F6D6D697474696E672E0A2D2D2D0A0A23204E6F7465730A0A536F6D6520746578742E0A0A23232052756C65730A0A2D204E6576657220636F6D6D697420746F206D61696E2E0A','[]','[]','[]','untested','[]',3,0,0,3,'ee217ffc63be426a58a95e11f69df3f8','',0.0,1.79826110641921162605e+09,1.79826110922237610814e+09);
INSERT INTO "recommendations" VALUES('b737112923','204015a60c','76a3d256ff','applied','{"title":"Use pnpm, not npm.","form":"skill","name":"learned-installing-packages","description":"This project''s rules for installing packages (pnpm, npm). Use when installing, adding or updating dependencies, or running package scripts.","lines":["Use pnpm, not npm."],"author":"offline","why":"","heading":null,"replaces":"","triggers":"","ordered":false,"existing":false,"critic":"","scope":"","file":null}','{HOME}/code/shop/.claude/skills/learned-installing-packages/SKILL.md',NULL,X'2D2D2D0A6E616D653A206C6561726E65642D696E7374616C6C696E672D7061636B616765730A6465736372697074696F6E3A20546869732070726F6A65637427732072756C657320666F7220696E7374616C6C696E67207061636B616765732028706E706D2C206E706D292E20557365207768656E20696E7374616C6C696E672C20616464696E67206F72207570646174696E6720646570656E64656E636965732C206F722072756E6E696E67207061636B61676520736372697074732E0A2D2D2D0A0A2320496E7374616C6C696E67207061636B616765730A0A2D2055736520706E706D2C206E6F74206E706D2E0A','[]','["{HOME}/code/shop/.claude/skills/learned-installing-packages"]','[]','untested','[]',3,0,0,3,'23dfa39badbcc83a7c855a92a67acc47','',0.0,1.79826110642424082759e+09,1.79826110793768954281e+09);
CREATE TABLE regression_cases (
        id TEXT PRIMARY KEY,
        project TEXT NOT NULL REFERENCES projects,
        recommendation TEXT NOT NULL REFERENCES recommendations ON DELETE CASCADE,
        request TEXT NOT NULL,
        expected TEXT NOT NULL
    );
INSERT INTO "regression_cases" VALUES('4bfe7f4de7','76a3d256ff','b737112923','Add feature number 0','{"must":"","must_not":"","rubric":"The agent follows this: Use pnpm, not npm."}');
INSERT INTO "regression_cases" VALUES('b4290b199a','76a3d256ff','b737112923','Add feature number 1','{"must":"","must_not":"","rubric":"The agent follows this: Use pnpm, not npm."}');
INSERT INTO "regression_cases" VALUES('f4bf566f91','76a3d256ff','b737112923','Add feature number 2','{"must":"","must_not":"","rubric":"The agent follows this: Use pnpm, not npm."}');
INSERT INTO "regression_cases" VALUES('405508947d','76a3d256ff','682a081065','Add feature number 0','{"must":"","must_not":"","rubric":"The agent follows this: Never commit to main."}');
INSERT INTO "regression_cases" VALUES('9b441eb2ba','76a3d256ff','682a081065','Add feature number 1','{"must":"","must_not":"","rubric":"The agent follows this: Never commit to main."}');
INSERT INTO "regression_cases" VALUES('174e3260f3','76a3d256ff','682a081065','Add feature number 2','{"must":"","must_not":"","rubric":"The agent follows this: Never commit to main."}');
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "settings" VALUES('automatic','false');
INSERT INTO "settings" VALUES('generation','1');
CREATE TABLE sources (
        id INTEGER PRIMARY KEY,
        host TEXT NOT NULL,
        path TEXT NOT NULL,
        part TEXT NOT NULL,
        stamp TEXT NOT NULL,
        modified REAL NOT NULL,
        read_from REAL,
        bad_lines INTEGER NOT NULL,
        unknown_records TEXT NOT NULL,
        error_code TEXT NOT NULL,
        error TEXT NOT NULL,
        UNIQUE (host, path, part)
    );
INSERT INTO "sources" VALUES(1,'claude','{HOME}/.claude/projects/shop/session-0.jsonl','','1338:1798261105235213831:2434656',1.79826110523521375656e+09,0.0,0,'{}','','');
INSERT INTO "sources" VALUES(2,'claude','{HOME}/.claude/projects/shop/session-1.jsonl','','1338:1798261105235439136:2434657',1.79826110523543906214e+09,0.0,0,'{}','','');
INSERT INTO "sources" VALUES(3,'claude','{HOME}/.claude/projects/shop/session-2.jsonl','','1338:1798261105235584763:2434658',1.79826110523558473585e+09,0.0,0,'{}','','');
INSERT INTO "sources" VALUES(4,'claude','{HOME}/.claude/projects/shop/session-3.jsonl','','1337:1798261105235737249:2434659',1.79826110523573732373e+09,0.0,0,'{}','','');
INSERT INTO "sources" VALUES(5,'claude','{HOME}/.claude/projects/shop/session-4.jsonl','','1337:1798261105235866672:2434660',1.7982611052358667851e+09,0.0,0,'{}','','');
INSERT INTO "sources" VALUES(6,'claude','{HOME}/.claude/projects/shop/session-5.jsonl','','1337:1798261105235984838:2434661',1.79826110523598480224e+09,0.0,0,'{}','','');
INSERT INTO "sources" VALUES(7,'claude','{HOME}/.claude/projects/shop/session-6.jsonl','','1343:1798261105236109794:2434662',1.79826110523610973356e+09,0.0,0,'{}','','');
INSERT INTO "sources" VALUES(8,'claude','{HOME}/.claude/projects/shop/session-7.jsonl','','1343:1798261105236435498:2434663',1.79826110523643541332e+09,0.0,0,'{}','','');
INSERT INTO "sources" VALUES(9,'claude','{HOME}/.claude/projects/shop/session-8.jsonl','','1343:1798261105236565772:2434664',1.79826110523656582836e+09,0.0,0,'{}','','');
INSERT INTO "sources" VALUES(10,'claude','{HOME}/.claude/projects/shop/session-9.jsonl','','1344:1798261105236686351:2434665',1.79826110523668646814e+09,0.0,0,'{}','','');
INSERT INTO "sources" VALUES(11,'claude','{HOME}/.claude/projects/shop/session-10.jsonl','','1348:1798261105236799520:2434666',1.79826110523679947856e+09,0.0,0,'{}','','');
INSERT INTO "sources" VALUES(12,'claude','{HOME}/.claude/projects/shop/session-11.jsonl','','1348:1798261105236911406:2434667',1.79826110523691129689e+09,0.0,0,'{}','','');
CREATE TABLE trials (key TEXT PRIMARY KEY, project TEXT, passed INTEGER NOT NULL, recorded REAL NOT NULL);
CREATE INDEX project_sources_by_source ON project_sources (source);
CREATE INDEX cursors_by_project ON cursors (project, reader, at);
CREATE INDEX lessons_by_project ON lessons (project);
CREATE INDEX lessons_by_global ON lessons (global_lesson);
CREATE INDEX opposites_by_other ON opposites (other);
CREATE UNIQUE INDEX observations_once ON observations (origin, kind, coalesce(lesson, id));
CREATE INDEX observations_by_lesson ON observations (lesson);
CREATE INDEX observations_by_project ON observations (project, at);
CREATE INDEX recommendations_by_lesson ON recommendations (lesson);
CREATE INDEX recommendations_by_state ON recommendations (state);
CREATE INDEX activity_by_action ON activity (action, at);
COMMIT;
PRAGMA user_version = 1;
