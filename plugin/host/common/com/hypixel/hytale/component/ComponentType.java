package com.hypixel.hytale.component;

import com.hypixel.hytale.server.core.universe.world.storage.EntityStore;
import java.util.function.Function;
import standin.Connection;

/** The stand-in makes a component when it is asked for, as a view of what the entity has. */
public record ComponentType<E, T extends Component<E>>(Function<Object, T> view) {
    public static <T extends Component<EntityStore>> ComponentType<EntityStore, T> of(Function<Connection, T> view) {
        return new ComponentType<>(entity -> view.apply((Connection) entity));
    }
}
