package wayhold.plugin;

import java.io.DataInputStream;
import java.io.IOException;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.zip.ZipFile;

/** Java looks for a method only when it is first called. This looks for all that a class needs of the game, now. */
final class Linker {
    /** The kinds of entry in a class file's constant pool, from section 4.4 of the JVM's specification. */
    private static final int TEXT = 1, LONG = 5, DOUBLE = 6, CLASS = 7, STRING = 8;
    private static final int FIELD = 9, INTERFACE_METHOD = 11, HANDLE = 15, METHOD_TYPE = 16;

    private Linker() {}

    static void link(String className) throws IOException, ReflectiveOperationException {
        Class<?> type = Class.forName("wayhold.plugin." + className);
        for (Method method : type.getMethods()) {
            if (Modifier.isAbstract(method.getModifiers())) {
                throw new AbstractMethodError(method.toString());
            }
        }
        try (ZipFile jar = Jar.open()) {
            linkPool(new DataInputStream(jar.getInputStream(jar.getEntry("wayhold/plugin/" + className + ".class"))));
        }
    }

    private static void linkPool(DataInputStream file) throws IOException, ReflectiveOperationException {
        file.skipNBytes(8);
        int size = file.readUnsignedShort();
        String[] texts = new String[size];
        int[] kinds = new int[size], first = new int[size], second = new int[size];
        for (int at = 1; at < size; at += kinds[at] == LONG || kinds[at] == DOUBLE ? 2 : 1) {
            kinds[at] = file.readByte();
            switch (kinds[at]) {
                case TEXT -> texts[at] = file.readUTF();
                case LONG, DOUBLE -> file.skipNBytes(8);
                case HANDLE -> file.skipNBytes(3);
                case CLASS, STRING, METHOD_TYPE -> first[at] = file.readUnsignedShort();
                default -> {
                    first[at] = file.readUnsignedShort();
                    second[at] = file.readUnsignedShort();
                }
            }
        }
        // A member points to its class, and to a pair of name and descriptor.
        for (int at = 1; at < size; at++) {
            if (kinds[at] >= FIELD && kinds[at] <= INTERFACE_METHOD && texts[first[first[at]]].startsWith("com/")) {
                Class<?> owner = Class.forName(texts[first[first[at]]].replace('/', '.'));
                find(owner, texts[first[second[at]]], texts[second[second[at]]]);
            }
        }
    }

    private static void find(Class<?> owner, String name, String descriptor) throws ReflectiveOperationException {
        if (!descriptor.startsWith("(")) {
            owner.getField(name);
            return;
        }
        MethodType wanted = MethodType.fromMethodDescriptorString(descriptor, Linker.class.getClassLoader());
        if (name.equals("<init>")) {
            owner.getDeclaredConstructor(wanted.parameterArray());
        } else if (owner.getMethod(name, wanted.parameterArray()).getReturnType() != wanted.returnType()) {
            throw new NoSuchMethodException(owner.getName() + "." + name + descriptor);
        }
    }
}
