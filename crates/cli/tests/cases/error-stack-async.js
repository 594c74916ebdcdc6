// Checks that a stack trace goes on through the async functions that await the one that threw.
async function inner() { await null; throw new Error("late"); }
async function middle() { await inner().then((value) => value); }
const service = { async outer() { await middle(); } };
service.outer().catch((error) => console.log(error.stack.replace(/\(.*[/\\]/g, "(")));
