package com.hypixel.hytale.event;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** One plugin's listeners. They are called on the thread that fires the event. */
public class EventRegistry {
    private final List<Consumer<Object>> listeners = new CopyOnWriteArrayList<>();

    public <E> EventRegistration register(Class<E> type, Consumer<E> listener) {
        listeners.add(event -> {
            if (type.isInstance(event)) {
                listener.accept(type.cast(event));
            }
        });
        return new EventRegistration();
    }

    public void fire(Object event) {
        listeners.forEach(listener -> listener.accept(event));
    }
}
