package com.hypixel.hytale.component;

import com.hypixel.hytale.component.system.ISystem;

public class ComponentRegistryProxy<E> {
    public native void registerSystem(ISystem<E> system);
}
