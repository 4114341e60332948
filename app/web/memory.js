// Where the reader was at each address, so that back and reload return there. It lasts as long as the tab.

const key = (address) => `${location.search}${address}`;

export const recall = (address) => JSON.parse(sessionStorage.getItem(key(address))) ?? {};

export const forget = (address) => sessionStorage.removeItem(key(address));

export const remember = (address, values) =>
  sessionStorage.setItem(key(address), JSON.stringify({ ...recall(address), ...values }));

/** Records how far `scroller` is scrolled. `restore(address)` goes back there, and says whether it knew the place. */
export function scrollMemory(scroller) {
  let address;
  const isSettled = () => address && scroller.clientHeight && !scroller.querySelector("[aria-busy]");
  scroller.addEventListener("scroll", () => {
    if (isSettled()) remember(address, { top: scroller.scrollTop, left: scroller.scrollLeft });
  });
  return {
    leave: () => (address = null),
    resume: (at) => (address = at),
    restore(to) {
      const { top, left = 0 } = recall((address = to));
      scroller.scrollTo(left, top ?? 0);
      return top !== undefined;
    },
  };
}
