package com.hypixel.hytale.component;

import com.hypixel.hytale.component.system.ISystem;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

public class ComponentRegistryProxy<E> {
    public final List<ISystem<E>> systems = new CopyOnWriteArrayList<>();

    public void registerSystem(ISystem<E> system) {
        systems.add(system);
    }
}
