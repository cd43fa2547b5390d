// Who is signed in. The token lives in this tab's sessionStorage and never in a cookie, so a browser does not send it
// along with a request that another site has made.

const KEY = 'holdfast-token';

export const session = {
  /** The answer of `GET /tokens/current`, once it is known. */
  caller: null,

  /** Why the last session ended, unless it was by signing out. */
  farewell: null,

  get token() {
    return sessionStorage.getItem(KEY);
  },

  /** May change the repositories and jobs that it sees. */
  get isAdmin() {
    return this.caller?.scope === 'admin';
  },

  /** May also see and change what concerns the whole installation. */
  get isUnlimitedAdmin() {
    return this.isAdmin && !this.caller.repository_ids;
  },

  begin(token, caller) {
    sessionStorage.setItem(KEY, token);
    this.caller = caller;
  },

  end(farewell = null) {
    sessionStorage.removeItem(KEY);
    this.caller = null;
    this.farewell = farewell;
    dispatchEvent(new Event('signedout'));
  },
};
