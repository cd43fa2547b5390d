// All that a view shows follows from the URL's fragment, such as `#/repositories?name=team/`, so that links, reloads
// and the Back button work.

export function route() {
  const [, path, query] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  return { path: path || '/', query: Object.fromEntries(new URLSearchParams(query)) };
}

/** Empty query values are left out. */
export function href(path, query = {}) {
  const text = new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString();
  return `#${path}${text && '?'}${text}`;
}

/** This view, with some of its query changed. */
export const here = (changes) => href(route().path, { ...route().query, ...changes });

/** The cursors that led to the page of a list which the query parameter `list` stands for. */
export const trail = (list) => route().query[list]?.split('.') ?? [];

export const cursor = (list) => trail(list).at(-1);

/** Asks for the view to be drawn again, from the URL and the data as they are now. */
export const redraw = () => dispatchEvent(new Event('redraw'));

/** Asks for the view's data to be loaded again now. */
export const refresh = () => dispatchEvent(new Event('refresh'));
