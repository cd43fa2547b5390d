package dev.holdfast.harness;

import groovy.lang.DelegatingMetaClass;
import groovy.lang.GroovyShell;
import groovy.lang.GroovySystem;
import groovy.lang.Script;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.codehaus.groovy.runtime.InvokerHelper;

/**
 * RestAssured has a new Groovy shell compile a path such as {@code results[0].outcome} each time that it is used, which costs more than
 * the request. This class makes all shells share what they have compiled.
 */
final class JsonPathCache extends DelegatingMetaClass {
    private final Map<String, Class<? extends Script>> compiled = new ConcurrentHashMap<>();

    private JsonPathCache() {
        super(GroovyShell.class);
    }

    static void install() {
        GroovySystem.getMetaClassRegistry().setMetaClass(GroovyShell.class, new JsonPathCache());
    }

    @Override
    public Object invokeMethod(Object receiver, String method, Object[] arguments) {
        if (receiver instanceof GroovyShell shell
                && method.equals("evaluate")
                && arguments.length == 1
                && arguments[0] instanceof CharSequence path) {
            Class<? extends Script> script = compiled.computeIfAbsent(
                    path.toString(), text -> shell.parse(text).getClass());
            return InvokerHelper.createScript(script, shell.getContext()).run();
        }
        return super.invokeMethod(receiver, method, arguments);
    }
}
