-- options: --rules restrict-to-owner.ts --param 'me="ada"'
-- fires: restrict-to-owner
CREATE TABLE notes (owner STRING, body STRING);
INSERT INTO notes VALUES ('ada', 'mine'), ('bob', 'not mine');
SELECT body FROM notes;
