package wayhold.plugin;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.Map;

/**
 * Remembers something about objects of the game, for as long as the game keeps them.
 *
 * <p>A {@code WeakHashMap} will not do: it goes by {@code hashCode}, and a holder's changes with its content.
 */
final class IdentityMap<K, V> {
    private static final class Key<K> extends WeakReference<K> {
        private final int hash;

        Key(K object, ReferenceQueue<K> queue) {
            super(object, queue);
            hash = System.identityHashCode(object);
        }

        @Override
        public boolean equals(Object other) {
            return this == other || (other instanceof Key<?> key && get() != null && get() == key.get());
        }

        @Override
        public int hashCode() {
            return hash;
        }
    }

    private final ReferenceQueue<K> collected = new ReferenceQueue<>();
    private final Map<Key<K>, V> values = new HashMap<>();

    /** The value must not refer to its key for ever, or neither is freed. */
    synchronized void put(K key, V value) {
        for (Reference<? extends K> gone; (gone = collected.poll()) != null; ) {
            values.remove(gone);
        }
        values.put(new Key<>(key, collected), value);
    }

    synchronized V get(K key) {
        return values.get(new Key<>(key, null));
    }

    synchronized V remove(K key) {
        return values.remove(new Key<>(key, null));
    }
}
