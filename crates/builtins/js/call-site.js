// What `Error.prepareStackTrace` is told about each frame. https://v8.dev/docs/stack-trace-api
{
  /**
   * @typedef {object} FrameFacts
   * @property {unknown} receiver
   * @property {Function | undefined} callee
   * @property {string | null} typeName
   * @property {string | null} functionName
   * @property {string | null} methodName
   * @property {string} file
   * @property {number} line
   * @property {number} column
   * @property {number} position
   * @property {boolean} isConstructor
   * @property {boolean} isEval
   * @property {boolean} isAsync
   * @property {string} text
   */

  class CallSite {
    /** @param {FrameFacts} facts */
    constructor(facts) {
      this.$$facts = facts;
    }

    getThis() {
      return this.$$facts.receiver;
    }

    getFunction() {
      return this.$$facts.callee;
    }

    getTypeName() {
      return this.$$facts.typeName;
    }

    getFunctionName() {
      return this.$$facts.functionName;
    }

    getMethodName() {
      return this.$$facts.methodName;
    }

    getFileName() {
      return this.$$facts.file;
    }

    getScriptNameOrSourceURL() {
      return this.$$facts.file;
    }

    getLineNumber() {
      return this.$$facts.line;
    }

    getColumnNumber() {
      return this.$$facts.column;
    }

    getPosition() {
      return this.$$facts.position;
    }

    getEvalOrigin() {
      return this.$$facts.isEval ? this.$$facts.file : undefined;
    }

    isToplevel() {
      return this.$$facts.typeName === null && !this.$$facts.isConstructor;
    }

    isConstructor() {
      return this.$$facts.isConstructor;
    }

    isEval() {
      return this.$$facts.isEval;
    }

    toString() {
      return this.$$facts.text;
    }

    // A trace has no frames for builtins, or for the functions that await this one.

    isNative() {
      return false;
    }

    isAsync() {
      return this.$$facts.isAsync;
    }

    isPromiseAll() {
      return false;
    }

    getPromiseIndex() {
      return null;
    }
  }

  %SetIntrinsic("CallSite", CallSite);
}
