package com.hypixel.hytale.component.system;

import com.hypixel.hytale.component.ArchetypeChunk;
import com.hypixel.hytale.component.CommandBuffer;
import com.hypixel.hytale.component.Store;
import com.hypixel.hytale.component.query.Query;

/** The game calls {@code handle} with an {@code EcsEvent}, so these generics must be the game's own. */
public abstract class EntityEventSystem<E, T extends EcsEvent> implements ISystem<E> {
    public abstract Query<E> getQuery();
    public abstract void handle(int index, ArchetypeChunk<E> entities, Store<E> store, CommandBuffer<E> buffer,
        T event);
}
