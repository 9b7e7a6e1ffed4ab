package com.hypixel.hytale.component;

/** It compares and hashes by its content, which the game changes. */
public class Holder<E> {
    public native <T extends Component<E>> T getComponent(ComponentType<E, T> type);
}
