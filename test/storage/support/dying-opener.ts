// The program of a child process. It opens a database, and is killed at the nth statement from its first BEGIN.
import { openAt } from './open-at';
import { watchStatements } from './statements';

const [location, nth] = process.argv.slice(2);
let count = 0;
watchStatements(location, (sql) => {
  if ((count > 0 || sql.includes('BEGIN')) && ++count === Number(nth)) process.kill(process.pid, 'SIGKILL');
});
void openAt(location).then(() => process.exit(0));
