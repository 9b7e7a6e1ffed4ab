package com.hypixel.hytale.component;

import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;

/** Its equality and its hash follow its content. */
public class Holder<E> {
    /** The text of each saved component. The holder of a save shares this map with the live player. */
    public final Map<String, String> saved;
    private final Map<ComponentType<E, ?>, Component<E>> unsaved = new ConcurrentHashMap<>();

    public Holder(Map<String, String> saved) {
        this.saved = saved;
    }

    public <T extends Component<E>> void putComponent(ComponentType<E, T> type, T component) {
        unsaved.put(type, component);
    }

    @SuppressWarnings("unchecked")
    public <T extends Component<E>> T getComponent(ComponentType<E, T> type) {
        return (T) unsaved.get(type);
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Holder<?> holder && saved.equals(holder.saved) && unsaved.equals(holder.unsaved);
    }

    @Override
    public int hashCode() {
        return Objects.hash(saved, unsaved);
    }
}
