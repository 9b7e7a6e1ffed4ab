package com.hypixel.hytale.component;

public class ArchetypeChunk<E> {
    public native <T extends Component<E>> T getComponent(int index, ComponentType<E, T> type);
}
