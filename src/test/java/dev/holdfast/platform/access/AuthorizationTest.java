package dev.holdfast.platform.access;

import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import jakarta.ws.rs.container.ResourceInfo;
import java.lang.reflect.Method;
import org.junit.jupiter.api.Test;

class AuthorizationTest {
    private record Resource(Class<?> getResourceClass, Method getResourceMethod) implements ResourceInfo {}

    @Test
    void aMethodWithoutNeedsIsRefusedWhoeverCalls() throws NoSuchMethodException {
        Resource unannotated = new Resource(Object.class, Object.class.getMethod("toString"));

        assertThatIllegalStateException()
                .isThrownBy(() -> new Authorization().enforce(unannotated, null))
                .withMessageContaining("toString() lacks @Needs");
    }
}
