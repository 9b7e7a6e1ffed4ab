package com.hypixel.hytale.component;

public class Ref<E> {
    public native Store<E> getStore();
}
