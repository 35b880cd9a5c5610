BEGIN TRANSACTION;
CREATE TABLE activity (
        id INTEGER PRIMARY KEY,
        at REAL NOT NULL,
        action TEXT NOT NULL,
        message TEXT NOT NULL,
        automatic INTEGER NOT NULL
    );
INSERT INTO "activity" VALUES(1,1.79851791429973626142e+09,'setting','Retention was changed.',0);
INSERT INTO "activity" VALUES(2,1.79851791505463337898e+09,'synced','Read 18 typed turns in 3 sessions.',0);
INSERT INTO "activity" VALUES(3,1.79851791521282911305e+09,'drafted','Recommendation acebcb02d7 was drafted.',0);
INSERT INTO "activity" VALUES(4,1.79851791522228717803e+09,'drafted','Recommendation 686e2132cf was drafted.',0);
INSERT INTO "activity" VALUES(5,1.79851791522832202916e+09,'drafted','Recommendation ee5e295192 was drafted.',0);
INSERT INTO "activity" VALUES(6,1.79851791523338937761e+09,'drafted','Recommendation 7e27f8efbd was drafted.',0);
INSERT INTO "activity" VALUES(7,1798517915.23728,'drafted','Recommendation 48f7a1aa0e was drafted.',0);
INSERT INTO "activity" VALUES(8,1.79851791524270439152e+09,'drafted','Recommendation 601636894f was drafted.',0);
INSERT INTO "activity" VALUES(9,1.7985179157384171486e+09,'drafted','Recommendation ee5e295192 was drafted.',0);
INSERT INTO "activity" VALUES(10,1.79851791628767442706e+09,'setting','The model was chosen.',0);
CREATE TABLE blind_periods (project TEXT REFERENCES projects, began REAL NOT NULL, ended REAL);
CREATE TABLE cursors (
        turn INTEGER PRIMARY KEY,
        project TEXT NOT NULL REFERENCES projects,
        at REAL NOT NULL,
        headless INTEGER NOT NULL,
        reader INTEGER NOT NULL
    );
INSERT INTO "cursors" VALUES(-7337360851358530001,'3c25ef85e2',1797007260.0,0,1);
INSERT INTO "cursors" VALUES(-7331966086688935295,'3c25ef85e2',1797007500.0,0,1);
INSERT INTO "cursors" VALUES(-4597968070116618833,'3c25ef85e2',1797003720.0,0,1);
INSERT INTO "cursors" VALUES(-3574263385355567807,'3c25ef85e2',1797003900.0,0,1);
INSERT INTO "cursors" VALUES(-2782019893334408469,'3c25ef85e2',1797007200.0,0,1);
INSERT INTO "cursors" VALUES(-2181094789300551520,'3c25ef85e2',1797000180.0,0,1);
INSERT INTO "cursors" VALUES(-1062070418768405946,'3c25ef85e2',1797000000.0,0,1);
INSERT INTO "cursors" VALUES(-702372289373973597,'3c25ef85e2',1797003780.0,0,1);
INSERT INTO "cursors" VALUES(-350519512664135595,'3c25ef85e2',1797003840.0,0,1);
INSERT INTO "cursors" VALUES(-69655005916860320,'3c25ef85e2',1797000060.0,0,1);
INSERT INTO "cursors" VALUES(978836049382181010,'3c25ef85e2',1797000120.0,0,1);
INSERT INTO "cursors" VALUES(3159794355445962991,'3c25ef85e2',1797003600.0,0,1);
INSERT INTO "cursors" VALUES(4665980510976912252,'3c25ef85e2',1797000300.0,0,1);
INSERT INTO "cursors" VALUES(5153285254257629225,'3c25ef85e2',1797007440.0,0,1);
INSERT INTO "cursors" VALUES(5627512566421127219,'3c25ef85e2',1797000240.0,0,1);
INSERT INTO "cursors" VALUES(5942435715343786945,'3c25ef85e2',1797007320.0,0,1);
INSERT INTO "cursors" VALUES(6040632844740865196,'3c25ef85e2',1797003660.0,0,1);
INSERT INTO "cursors" VALUES(8965032674941603059,'3c25ef85e2',1797007380.0,0,1);
CREATE TABLE dropped_evidence (
        origin INTEGER NOT NULL,
        kind TEXT NOT NULL,
        project TEXT NOT NULL REFERENCES projects,
        PRIMARY KEY (origin, kind)
    );
CREATE TABLE expired_friction (
        project TEXT NOT NULL REFERENCES projects,
        day INTEGER NOT NULL,
        headless INTEGER NOT NULL,
        incidents INTEGER NOT NULL,
        PRIMARY KEY (project, day, headless)
    );
CREATE TABLE exposed_cases (key TEXT PRIMARY KEY, project TEXT);
CREATE TABLE folders (path TEXT PRIMARY KEY, project TEXT NOT NULL REFERENCES projects);
INSERT INTO "folders" VALUES('{HOME}/code/shop','3c25ef85e2');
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
INSERT INTO "lessons" VALUES('ef7ddf62a3','3c25ef85e2','correction','Always rename the workspace branch first.','','offline',0,0,NULL,'',NULL);
INSERT INTO "lessons" VALUES('b5555f6311','3c25ef85e2','correction','Use pnpm, not npm.','','offline',0,0,NULL,'',NULL);
INSERT INTO "lessons" VALUES('8670fe9f00','3c25ef85e2','correction','Fix it properly.','','offline',0,0,NULL,'',NULL);
INSERT INTO "lessons" VALUES('094b1c1e8e','3c25ef85e2','correction','Look more carefully.','','offline',0,0,NULL,'',NULL);
INSERT INTO "lessons" VALUES('f11c56359f','3c25ef85e2','failure','Run `pip install ruff` instead of `ruff`.','Run `pip install ruff` instead of `ruff`.','offline',0,0,NULL,'',NULL);
INSERT INTO "lessons" VALUES('e8eb676553','3c25ef85e2','failure','Run `python3` instead of `python`.','Run `python3` instead of `python`.','offline',0,0,NULL,'',NULL);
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
INSERT INTO "observations" VALUES('4c2ca4aaa6','3c25ef85e2','ef7ddf62a3','correction',-1062070418768405946,'claude','session-0',1797000000.0,0,'<system_instruction>
Always rename the workspace branch first.
</system_instruction>

Add a form','[]','[]',1.79851791516165089614e+09,0);
INSERT INTO "observations" VALUES('5c787550b7','3c25ef85e2','b5555f6311','correction',-69655005916860320,'claude','session-0',1797000060.0,0,'No, use pnpm, not npm.','[]','[]',1.79851791516541194911e+09,0);
INSERT INTO "observations" VALUES('d9026b2ace','3c25ef85e2','8670fe9f00','correction',978836049382181010,'claude','session-0',1797000120.0,0,'Wrong again. Fix it properly.','[]','[]',1.79851791516656923288e+09,0);
INSERT INTO "observations" VALUES('0895bef60e','3c25ef85e2','094b1c1e8e','correction',-2181094789300551520,'claude','session-0',1797000180.0,0,'That''s wrong. Look more carefully.','[]','[]',1.79851791516704630855e+09,0);
INSERT INTO "observations" VALUES('c993340840','3c25ef85e2','ef7ddf62a3','correction',3159794355445962991,'claude','session-1',1797003600.0,0,'<system_instruction>
Always rename the workspace branch first.
</system_instruction>

Add a table','[]','[]',1798517915.1675,0);
INSERT INTO "observations" VALUES('2bc5b3935d','3c25ef85e2','b5555f6311','correction',6040632844740865196,'claude','session-1',1797003660.0,0,'No, use pnpm, not npm.','[]','[]',1.79851791516761565204e+09,0);
INSERT INTO "observations" VALUES('9faea68afd','3c25ef85e2','8670fe9f00','correction',-4597968070116618833,'claude','session-1',1797003720.0,0,'Wrong again. Fix it properly.','[]','[]',1.79851791516772079471e+09,0);
INSERT INTO "observations" VALUES('59aa50486a','3c25ef85e2','094b1c1e8e','correction',-702372289373973597,'claude','session-1',1797003780.0,0,'That''s wrong. Look more carefully.','[]','[]',1.79851791516778087608e+09,0);
INSERT INTO "observations" VALUES('65a18823bf','3c25ef85e2','ef7ddf62a3','correction',-2782019893334408469,'claude','session-2',1797007200.0,0,'<system_instruction>
Always rename the workspace branch first.
</system_instruction>

Add a chart','[]','[]',1.79851791516811704632e+09,0);
INSERT INTO "observations" VALUES('aba2e645d9','3c25ef85e2','b5555f6311','correction',-7337360851358530001,'claude','session-2',1797007260.0,0,'No, use pnpm, not npm.','[]','[]',1.79851791516818809504e+09,0);
INSERT INTO "observations" VALUES('3c947aa1a4','3c25ef85e2','8670fe9f00','correction',5942435715343786945,'claude','session-2',1797007320.0,0,'Wrong again. Fix it properly.','[]','[]',1.79851791516822934148e+09,0);
INSERT INTO "observations" VALUES('8f548fdabd','3c25ef85e2','094b1c1e8e','correction',8965032674941603059,'claude','session-2',1797007380.0,0,'That''s wrong. Look more carefully.','[]','[]',1798517915.16826,0);
INSERT INTO "observations" VALUES('587c1885f9','3c25ef85e2','f11c56359f','failure',1844836443735319920,'claude','session-0',1797000240.0,0,'`ruff check .` failed (command not found); then `pip install ruff` worked.','["pip install ruff"]','[]',1.79851791516878533358e+09,0);
INSERT INTO "observations" VALUES('b00a2c928a','3c25ef85e2','e8eb676553','failure',-4734370994313030545,'claude','session-0',1797000300.0,0,'`python a.py` failed (command not found); then `python3 a.py` worked.','["python3 a.py"]','[]',1.7985179151689751148e+09,0);
INSERT INTO "observations" VALUES('a189e7fd96','3c25ef85e2','f11c56359f','failure',-92389583971946178,'claude','session-1',1797003840.0,0,'`ruff check .` failed (command not found); then `pip install ruff` worked.','["pip install ruff"]','[]',1.79851791516907191272e+09,0);
INSERT INTO "observations" VALUES('bfc4cbc795','3c25ef85e2','e8eb676553','failure',-3646872165191414299,'claude','session-1',1797003900.0,0,'`python a.py` failed (command not found); then `python3 a.py` worked.','["python3 a.py"]','[]',1.79851791516913866999e+09,0);
INSERT INTO "observations" VALUES('8ffb9a1416','3c25ef85e2','f11c56359f','failure',-2150683543094785814,'claude','session-2',1797007440.0,0,'`ruff check .` failed (command not found); then `pip install ruff` worked.','["pip install ruff"]','[]',1.79851791516918706895e+09,0);
INSERT INTO "observations" VALUES('8ad454678e','3c25ef85e2','e8eb676553','failure',7801544461951887220,'claude','session-2',1797007500.0,0,'`python a.py` failed (command not found); then `python3 a.py` worked.','["python3 a.py"]','[]',1.79851791516923522947e+09,0);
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
INSERT INTO "project_sources" VALUES('3c25ef85e2',1,1797000300.0,0);
INSERT INTO "project_sources" VALUES('3c25ef85e2',2,1797003900.0,0);
INSERT INTO "project_sources" VALUES('3c25ef85e2',3,1797007500.0,0);
CREATE TABLE projects (
        id TEXT PRIMARY KEY,
        identity TEXT NOT NULL UNIQUE,
        root TEXT NOT NULL,
        purged_at REAL NOT NULL DEFAULT 0
    );
INSERT INTO "projects" VALUES('3c25ef85e2','0b71e4dd4865c4f694899c04a6343dd524d46c8194a848854f88616bd42df4c3','{HOME}/code/shop',0.0);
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
INSERT INTO "receipts" VALUES(-7337360851358530001,'claude','session-2',2,'[]',0,0,1798517915.04919);
INSERT INTO "receipts" VALUES(-7331966086688935295,'claude','session-2',6,'[]',2,1,1798517915.04919);
INSERT INTO "receipts" VALUES(-4597968070116618833,'claude','session-1',3,'[]',0,0,1798517915.04919);
INSERT INTO "receipts" VALUES(-3574263385355567807,'claude','session-1',6,'[]',2,1,1798517915.04919);
INSERT INTO "receipts" VALUES(-2782019893334408469,'claude','session-2',1,'[]',0,0,1798517915.04919);
INSERT INTO "receipts" VALUES(-2181094789300551520,'claude','session-0',4,'[]',0,0,1798517915.04919);
INSERT INTO "receipts" VALUES(-1062070418768405946,'claude','session-0',1,'[]',0,0,1798517915.04919);
INSERT INTO "receipts" VALUES(-702372289373973597,'claude','session-1',4,'[]',0,0,1798517915.04919);
INSERT INTO "receipts" VALUES(-350519512664135595,'claude','session-1',5,'[]',3,1,1798517915.04919);
INSERT INTO "receipts" VALUES(-69655005916860320,'claude','session-0',2,'[]',0,0,1798517915.04919);
INSERT INTO "receipts" VALUES(978836049382181010,'claude','session-0',3,'[]',0,0,1798517915.04919);
INSERT INTO "receipts" VALUES(3159794355445962991,'claude','session-1',1,'[]',0,0,1798517915.04919);
INSERT INTO "receipts" VALUES(4665980510976912252,'claude','session-0',6,'[]',2,1,1798517915.04919);
INSERT INTO "receipts" VALUES(5153285254257629225,'claude','session-2',5,'[]',3,1,1798517915.04919);
INSERT INTO "receipts" VALUES(5627512566421127219,'claude','session-0',5,'[]',3,1,1798517915.04919);
INSERT INTO "receipts" VALUES(5942435715343786945,'claude','session-2',3,'[]',0,0,1798517915.04919);
INSERT INTO "receipts" VALUES(6040632844740865196,'claude','session-1',2,'[]',0,0,1798517915.04919);
INSERT INTO "receipts" VALUES(8965032674941603059,'claude','session-2',4,'[]',0,0,1798517915.04919);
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
    , removes INTEGER NOT NULL DEFAULT 0, applied REAL NOT NULL DEFAULT 0);
INSERT INTO "recommendations" VALUES('acebcb02d7','ef7ddf62a3','3c25ef85e2','pending','{"title":"Always rename the workspace branch first.","form":"skill","name":"learned-git-commits","description":"This project''s rules for git commits. Use when committing, branching, pushing or opening a pull request.","lines":["Always rename the workspace branch first."],"author":"offline","why":"","heading":null,"replaces":"","triggers":"","ordered":false,"existing":false,"critic":"","scope":"","file":null,"kind":"change","exact":false,"cause":"missing","diagnosis":"No skill or instruction file has this rule.","ends":[],"mark":"","absent":[],"edit":null}','{HOME}/code/shop/.claude/skills/learned-git-commits/SKILL.md',NULL,X'2D2D2D0A6E616D653A206C6561726E65642D6769742D636F6D6D6974730A6465736372697074696F6E3A20546869732070726F6A65637427732072756C657320666F722067697420636F6D6D6974732E20557365207768656E20636F6D6D697474696E672C206272616E6368696E672C2070757368696E67206F72206F70656E696E6720612070756C6C20726571756573742E0A2D2D2D0A0A232047697420636F6D6D6974730A0A2D20416C776179732072656E616D652074686520776F726B7370616365206272616E63682066697273742E0A','[]','[]','[]','untested','[]',3,0,0,1,'def30b4be2cc2fa94fec9f5c34ae7152','',0.0,1.79851791521240162849e+09,1.79851791521245646474e+09,0,0.0);
INSERT INTO "recommendations" VALUES('686e2132cf','8670fe9f00','3c25ef85e2','pending','{"title":"Fix it properly.","form":"skill","name":"learned-properly","description":"Fix it properly. Use when a task involves properly.","lines":["Fix it properly."],"author":"offline","why":"","heading":null,"replaces":"","triggers":"","ordered":false,"existing":false,"critic":"","scope":"","file":null,"kind":"change","exact":false,"cause":"missing","diagnosis":"No skill or instruction file has this rule.","ends":[],"mark":"","absent":[],"edit":null}','{HOME}/code/shop/.claude/skills/learned-properly/SKILL.md',NULL,X'2D2D2D0A6E616D653A206C6561726E65642D70726F7065726C790A6465736372697074696F6E3A204669782069742070726F7065726C792E20557365207768656E2061207461736B20696E766F6C7665732070726F7065726C792E0A2D2D2D0A0A232050726F7065726C790A0A2D204669782069742070726F7065726C792E0A','[]','[]','[]','untested','[]',3,0,0,1,'31ce6a55565523d69a13022022380bfc','',0.0,1.79851791522214126588e+09,1.79851791522218513487e+09,0,0.0);
INSERT INTO "recommendations" VALUES('ee5e295192','094b1c1e8e','3c25ef85e2','pending','{"title":"Read the failing test before you change it.","form":"skill","name":"learned-testing","description":"This project''s rules for testing. Use when writing, changing or running tests.","lines":["Read the failing test before you change it."],"author":"person","why":"","heading":null,"replaces":"","triggers":"","ordered":false,"existing":false,"critic":"","scope":"","file":null,"kind":"change","exact":false,"cause":"missing","diagnosis":"No skill or instruction file has this rule.","ends":[],"mark":"","absent":[],"edit":null}','{HOME}/code/shop/.claude/skills/learned-testing/SKILL.md',NULL,X'2D2D2D0A6E616D653A206C6561726E65642D74657374696E670A6465736372697074696F6E3A20546869732070726F6A65637427732072756C657320666F722074657374696E672E20557365207768656E2077726974696E672C206368616E67696E67206F722072756E6E696E672074657374732E0A2D2D2D0A0A232054657374696E670A0A2D205265616420746865206661696C696E672074657374206265666F726520796F75206368616E67652069742E0A','[]','[]','[]','untested','[]',3,1,0,2,'264b6841ec81c3c3614c0ac265501197','',0.0,1.79851791522819232939e+09,1.79851791573817396162e+09,0,0.0);
INSERT INTO "recommendations" VALUES('7e27f8efbd','f11c56359f','3c25ef85e2','pending','{"title":"Run `pip install ruff` instead of `ruff`.","form":"skill","name":"learned-installing-packages","description":"This project''s rules for installing packages (pip). Use when installing, adding or updating dependencies, or running package scripts.","lines":["Run `pip install ruff` instead of `ruff`."],"author":"offline","why":"","heading":null,"replaces":"","triggers":"","ordered":false,"existing":false,"critic":"","scope":"","file":null,"kind":"change","exact":false,"cause":"missing","diagnosis":"No skill or instruction file has this rule.","ends":[],"mark":"","absent":[],"edit":null}','{HOME}/code/shop/.claude/skills/learned-installing-packages/SKILL.md',NULL,X'2D2D2D0A6E616D653A206C6561726E65642D696E7374616C6C696E672D7061636B616765730A6465736372697074696F6E3A20546869732070726F6A65637427732072756C657320666F7220696E7374616C6C696E67207061636B616765732028706970292E20557365207768656E20696E7374616C6C696E672C20616464696E67206F72207570646174696E6720646570656E64656E636965732C206F722072756E6E696E67207061636B61676520736372697074732E0A2D2D2D0A0A2320496E7374616C6C696E67207061636B616765730A0A2D2052756E206070697020696E7374616C6C20727566666020696E7374656164206F66206072756666602E0A','[]','[]','[]','untested','[]',3,0,0,1,'ff9f180cf97ebe7f56aa1c962191b726','',0.0,1.79851791523329639435e+09,1.79851791523332810401e+09,0,0.0);
INSERT INTO "recommendations" VALUES('48f7a1aa0e','e8eb676553','3c25ef85e2','pending','{"title":"Run `python3` instead of `python`.","form":"skill","name":"learned-running-python","description":"This project''s rules for running python (python3, python). Use when running a Python script, module or tool.","lines":["Run `python3` instead of `python`."],"author":"offline","why":"","heading":null,"replaces":"","triggers":"","ordered":false,"existing":false,"critic":"","scope":"","file":null,"kind":"change","exact":false,"cause":"missing","diagnosis":"No skill or instruction file has this rule.","ends":[],"mark":"","absent":[],"edit":null}','{HOME}/code/shop/.claude/skills/learned-running-python/SKILL.md',NULL,X'2D2D2D0A6E616D653A206C6561726E65642D72756E6E696E672D707974686F6E0A6465736372697074696F6E3A20546869732070726F6A65637427732072756C657320666F722072756E6E696E6720707974686F6E2028707974686F6E332C20707974686F6E292E20557365207768656E2072756E6E696E67206120507974686F6E207363726970742C206D6F64756C65206F7220746F6F6C2E0A2D2D2D0A0A232052756E6E696E6720707974686F6E0A0A2D2052756E2060707974686F6E336020696E7374656164206F662060707974686F6E602E0A','[]','[]','[]','untested','[]',3,0,0,1,'2051c7b0a021b401beca66d0006ed106','',0.0,1.7985179152371623516e+09,1.79851791523719596859e+09,0,0.0);
INSERT INTO "recommendations" VALUES('601636894f','b5555f6311','3c25ef85e2','pending','{"title":"Use pnpm, not npm.","form":"skill","name":"learned-installing-packages","description":"This project''s rules for installing packages (pnpm, npm). Use when installing, adding or updating dependencies, or running package scripts.","lines":["Use pnpm, not npm."],"author":"offline","why":"","heading":null,"replaces":"","triggers":"","ordered":false,"existing":false,"critic":"","scope":"","file":null,"kind":"change","exact":false,"cause":"missing","diagnosis":"No skill or instruction file has this rule.","ends":[],"mark":"","absent":[],"edit":null}','{HOME}/code/shop/.claude/skills/learned-installing-packages/SKILL.md',NULL,X'2D2D2D0A6E616D653A206C6561726E65642D696E7374616C6C696E672D7061636B616765730A6465736372697074696F6E3A20546869732070726F6A65637427732072756C657320666F7220696E7374616C6C696E67207061636B616765732028706E706D2C206E706D292E20557365207768656E20696E7374616C6C696E672C20616464696E67206F72207570646174696E6720646570656E64656E636965732C206F722072756E6E696E67207061636B61676520736372697074732E0A2D2D2D0A0A2320496E7374616C6C696E67207061636B616765730A0A2D2055736520706E706D2C206E6F74206E706D2E0A','[]','[]','[]','untested','[]',3,0,0,1,'f0e71f4f285a13208f7272d8f185e4e8','',0.0,1.79851791524258923524e+09,1.79851791524262356759e+09,0,0.0);
CREATE TABLE regression_cases (
        id TEXT PRIMARY KEY,
        project TEXT NOT NULL REFERENCES projects,
        recommendation TEXT NOT NULL REFERENCES recommendations ON DELETE CASCADE,
        request TEXT NOT NULL,
        expected TEXT NOT NULL
    );
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "settings" VALUES('evidence_days','3650');
INSERT INTO "settings" VALUES('lesson_days','3650');
INSERT INTO "settings" VALUES('decision_days','3650');
INSERT INTO "settings" VALUES('generation','1');
INSERT INTO "settings" VALUES('model','"command:my-model"');
INSERT INTO "settings" VALUES('agreed_model','"ccb27f16043c357b3b8fb578b369d7c88d2ff2f069883c697e69886cfaeb0b97"');
INSERT INTO "settings" VALUES('model_is_keyless','true');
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
INSERT INTO "sources" VALUES(1,'claude','{HOME}/.claude/projects/-home-code-shop/session-0.jsonl','','8245:1798517913727425210:2187331',1.79851791372742509842e+09,0.0,0,'{}','','');
INSERT INTO "sources" VALUES(2,'claude','{HOME}/.claude/projects/-home-code-shop/session-1.jsonl','','8246:1798517913728052231:2187348',1.79851791372805213924e+09,0.0,0,'{}','','');
INSERT INTO "sources" VALUES(3,'claude','{HOME}/.claude/projects/-home-code-shop/session-2.jsonl','','8246:1798517913728577539:2187421',1.79851791372857761379e+09,0.0,0,'{}','','');
CREATE TABLE trials (key TEXT PRIMARY KEY, project TEXT, passed INTEGER NOT NULL, recorded REAL NOT NULL);
CREATE TABLE watched_sessions (
        subject TEXT NOT NULL,
        project TEXT NOT NULL REFERENCES projects,
        session INTEGER NOT NULL,
        at REAL NOT NULL,
        headless INTEGER NOT NULL,
        extent INTEGER NOT NULL,
        on_topic INTEGER NOT NULL,
        loaded INTEGER NOT NULL,
        incidents INTEGER NOT NULL,
        recorded REAL NOT NULL,
        PRIMARY KEY (subject, project, session, at)
    );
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
PRAGMA user_version = 2;
PRAGMA application_id = 0;
