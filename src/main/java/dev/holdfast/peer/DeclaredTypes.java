package dev.holdfast.peer;

import com.fasterxml.jackson.databind.type.TypeFactory;

/** Reads the type arguments in the {@code implements} clause of a handler or a call, so that they need not be stated twice. */
final class DeclaredTypes {
    private DeclaredTypes() {}

    static Class<?> requestOf(Storage.CallHandler<?, ?> handler) {
        return firstArgument(handler, Storage.CallHandler.class);
    }

    static Class<?> requestOf(Storage.TransferHandler<?> handler) {
        return firstArgument(handler, Storage.TransferHandler.class);
    }

    @SuppressWarnings("unchecked") // The call's class declares that argument to be T.
    static <T> Class<T> answerOf(Storage.Call<T> call) {
        return (Class<T>) firstArgument(call, Storage.Call.class);
    }

    /** Jackson caches the types that it has resolved. */
    private static Class<?> firstArgument(Object instance, Class<?> genericInterface) {
        TypeFactory types = TypeFactory.defaultInstance();
        return types.findTypeParameters(types.constructType(instance.getClass()), genericInterface)[0].getRawClass();
    }
}
