package com.hypixel.hytale.component.system;

import com.hypixel.hytale.component.SystemGroup;

public interface ISystem<E> {
    SystemGroup<E> getGroup();
}
