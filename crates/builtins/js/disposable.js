// `using` declarations and the disposable stacks. https://tc39.es/ecma262/#sec-operations-on-disposable-objects
{
  const SuppressedErrorConstructor = %Intrinsic("SuppressedError");
  const ReferenceErrorConstructor = %Intrinsic("ReferenceError");

  /**
   * @typedef {{ value: unknown, method: Function | undefined, isAsync: boolean, below: Resource | undefined }} Resource
   * @typedef {object} Resources
   * @property {Resource | undefined} top
   * @property {boolean} failed
   * @property {unknown} error
   * @property {boolean} owesAwait An `await using` of nothing still awaits once, unless something else does.
   * @property {boolean} awaited
   */

  /** @returns {Resources} */
  const createResources = () => ({ top: undefined, failed: false, error: undefined, owesAwait: false, awaited: false });

  /**
   * @param {Resources} resources
   * @param {unknown} value
   * @param {Function | undefined} method
   * @param {boolean} isAsync
   */
  const push = (resources, value, method, isAsync) => {
    resources.top = { value, method, isAsync, below: resources.top };
  };

  /**
   * https://tc39.es/ecma262/#sec-adddisposableresource
   * @param {Resources} resources
   * @param {unknown} value
   * @param {boolean} isAsync
   */
  const addResource = (resources, value, isAsync) => {
    if (value === undefined || value === null) {
      if (isAsync) push(resources, undefined, undefined, true);
      return;
    }
    if (!%IsObject(value)) throw %TypeError(`${%Describe(value)} is not an object, so it cannot be disposed`);
    let method = GetMethod(value, isAsync ? SymbolAsyncDispose : SymbolDispose);
    if (method === undefined && isAsync) {
      const dispose = GetMethod(value, SymbolDispose);
      // What a synchronous method returns is not awaited.
      if (dispose !== undefined) method = async () => void %Call(dispose, value);
    }
    if (method === undefined) {
      throw %TypeError(`${%Describe(value)} has no Symbol.${isAsync ? "asyncDispose or Symbol." : ""}dispose method`);
    }
    push(resources, value, method, isAsync);
  };

  /**
   * @param {Resources} resources
   * @param {unknown} error
   */
  const suppressError = (resources, error) => {
    resources.error = resources.failed ? new SuppressedErrorConstructor(error, resources.error) : error;
    resources.failed = true;
  };

  /**
   * https://tc39.es/ecma262/#sec-disposeresources, up to its next await. Returns what the caller is to await before
   * calling again, or `resources` at the end.
   * @param {Resources} resources
   * @returns {unknown}
   */
  const disposeResources = (resources) => {
    for (;;) {
      const resource = resources.top;
      if (resources.owesAwait && !resources.awaited && !resource?.isAsync) {
        resources.owesAwait = false;
        return undefined;
      }
      if (resource === undefined) break;
      resources.top = resource.below;
      if (resource.method === undefined) {
        resources.owesAwait = true;
        continue;
      }
      try {
        const result = %Call(resource.method, resource.value);
        if (!resource.isAsync) continue;
        resources.awaited = true;
        return result;
      } catch (error) {
        suppressError(resources, error);
      }
    }
    if (resources.failed) throw resources.error;
    return resources;
  };

  %SetIntrinsic("CreateResources", createResources);
  %SetIntrinsic("AddResource", addResource);
  %SetIntrinsic("SuppressError", suppressError);
  %SetIntrinsic("DisposeResources", disposeResources);

  /**
   * Defines what the two kinds of stack share, and gives the function that disposal starts with.
   * @param {string} name
   * @param {boolean} isAsync
   */
  const defineStack = (name, isAsync) => {
    const prototype = %Intrinsic(`${name}Prototype`);

    /**
     * @param {any} stack
     * @param {string} method
     * @returns {boolean}
     */
    const isDisposed = (stack, method) => {
      if (stack?.$$isAsyncStack !== isAsync) throw IncompatibleReceiver(`${name}.prototype.${method}`, stack);
      return stack.$$resources === null;
    };

    /**
     * @param {any} stack
     * @param {string} method
     * @returns {Resources}
     */
    const resourcesOf = (stack, method) => {
      if (isDisposed(stack, method)) throw new ReferenceErrorConstructor(`The ${name} is already disposed`);
      return (stack.$$resources ??= createResources());
    };

    /**
     * Leaves the stack disposed.
     * @param {any} stack
     * @param {string} method
     */
    const takeResources = (stack, method) => {
      const resources = isDisposed(stack, method) ? createResources() : resourcesOf(stack, method);
      stack.$$resources = null;
      return resources;
    };

    %Install(prototype, {
      get disposed() {
        return isDisposed(this, "disposed");
      },

      /** @param {unknown} value */
      use(value) {
        addResource(resourcesOf(this, "use"), value, isAsync);
        return value;
      },

      /**
       * @param {unknown} value
       * @param {unknown} onDispose
       */
      adopt(value, onDispose) {
        const resources = resourcesOf(this, "adopt");
        if (!%IsCallable(onDispose)) throw NotCallable(onDispose);
        push(resources, undefined, () => onDispose(value), isAsync);
        return value;
      },

      /** @param {unknown} onDispose */
      defer(onDispose) {
        const resources = resourcesOf(this, "defer");
        if (!%IsCallable(onDispose)) throw NotCallable(onDispose);
        push(resources, undefined, onDispose, isAsync);
      },

      move() {
        const moved = %Create(prototype);
        moved.$$isAsyncStack = isAsync;
        moved.$$resources = resourcesOf(this, "move");
        this.$$resources = null;
        return moved;
      },
    });
    DefineToStringTag(prototype, name);
    return takeResources;
  };

  const takeSync = defineStack("DisposableStack", false);
  const syncPrototype = %Install(%Intrinsic("DisposableStackPrototype"), {
    dispose() {
      disposeResources(takeSync(this, "dispose"));
    },
  });
  %DefineValue(syncPrototype, SymbolDispose, syncPrototype.dispose, WRITABLE | CONFIGURABLE);

  /** @param {unknown} stack */
  const disposeAsync = async (stack) => {
    const resources = takeAsync(stack, "disposeAsync");
    for (let pending; (pending = disposeResources(resources)) !== resources; ) {
      try {
        await pending;
      } catch (error) {
        suppressError(resources, error);
      }
    }
  };

  const takeAsync = defineStack("AsyncDisposableStack", true);
  const asyncPrototype = %Install(%Intrinsic("AsyncDisposableStackPrototype"), {
    disposeAsync() {
      return disposeAsync(this);
    },
  });
  %DefineValue(asyncPrototype, SymbolAsyncDispose, asyncPrototype.disposeAsync, WRITABLE | CONFIGURABLE);
}
